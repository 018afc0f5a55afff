"""PyTorch's own kernels, eager or compiled, with its autograd for the gradients."""

from opconform_torch.backend import TorchBackend

__all__ = ["TorchBackend"]
