"""The Euclidean length, which reduce_l2 and lp_normalization share."""

import numpy as np

from opconform_numpy.table import Array


def euclidean_length(x: Array, axes: int | tuple[int, ...]) -> Array:
    """Keeps the axes. Scaling each line by a power of two rounds nothing, and keeps its squares in range."""
    _, exponent = np.frexp(np.max(np.abs(x), axes, keepdims=True, initial=0, where=np.isfinite(x)))
    scaled = np.ldexp(x, -exponent)
    return np.asarray(np.ldexp(np.sqrt(np.add.reduce(scaled * scaled, axes, keepdims=True)), exponent))
