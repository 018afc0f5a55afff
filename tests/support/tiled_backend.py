"""The tiled kernels for the command line: `-b tiled_backend.py:Tiled:variant=NAME`."""

from tiled import Tiled

__all__ = ["Tiled"]
