"""Kernels tiled as on a GPU, with faults that a run must catch and styles of rounding that it must pass."""

from .backend import Tiled
from .variants import FAULTS, REALLY_WRONG, STYLES

__all__ = ["FAULTS", "REALLY_WRONG", "STYLES", "Tiled"]
