"""Scaling to unit length."""

import numpy as np

from opconform_numpy.refusals import require_axis
from opconform_numpy.table import Array, backward, forward


def _dot(a: Array, b: Array, axis: int) -> Array:
    """Along an axis, which it keeps. The largest cases are 200 MB an array, and this needs no array of products."""
    return np.expand_dims(np.einsum("...i,...i->...", np.moveaxis(a, axis, -1), np.moveaxis(b, axis, -1)), axis)


@forward("norm", floats_only=True)
def norm(x: Array, *, axis: int, epsilon: float) -> tuple[Array, Array]:
    require_axis(axis, x.ndim)
    length = np.sqrt(_dot(x, x, axis) + epsilon)
    return x / length, length


@backward("norm")
def norm_backward(cotangent: Array, x: Array, *, axis: int, epsilon: float) -> Array:
    unit, length = norm(x, axis=axis, epsilon=epsilon)
    # In place, to spare more such arrays.
    unit *= -_dot(cotangent, unit, axis)
    unit += cotangent
    unit /= length
    return unit
