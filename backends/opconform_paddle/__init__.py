"""Paddle's own kernels, in dynamic mode, with its autograd for the gradients."""

from opconform_paddle.backend import PaddleBackend

__all__ = ["PaddleBackend"]
