"""JAX's own functions, compiled by XLA, with `jax.vjp` for the gradients."""

from opconform_jax.backend import JaxBackend

__all__ = ["JaxBackend"]
