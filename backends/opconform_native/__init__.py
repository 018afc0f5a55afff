"""Kernels in a shared library that implements opconform.h: a vendor's, or the bundled one."""

from opconform_native.backend import NativeBackend

__all__ = ["NativeBackend"]
