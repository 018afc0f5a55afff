"""Scaling to unit length."""

import numpy as np

from opconform_numpy.refusals import require_axis
from opconform_numpy.table import Array, backward, forward


@forward("norm", floats_only=True)
def norm(x: Array, *, axis: int, epsilon: float) -> tuple[Array, Array]:
    require_axis(axis, x.ndim)
    length = np.sqrt(np.sum(x * x, axis, keepdims=True) + epsilon)
    return x / length, length


@backward("norm")
def norm_backward(cotangent: Array, x: Array, *, axis: int, epsilon: float) -> Array:
    unit, length = norm(x, axis=axis, epsilon=epsilon)
    # In place, since the largest cases are 200 MB an array.
    unit *= -np.sum(cotangent * unit, axis, keepdims=True)
    unit += cotangent
    unit /= length
    return unit
