"""The `numpy` backend: kernels that compute in the case's dtype, with 16-bit floats carried in float32."""

from opconform_numpy.backend import NumpyBackend

__all__ = ["NumpyBackend"]
