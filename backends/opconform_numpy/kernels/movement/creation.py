"""Making a tensor out of a few numbers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform import Call
from opconform_numpy.refusals import is_float, require_axis
from opconform_numpy.table import Array, forward


@forward("constant_of_shape")
def constant_of_shape(*, shape: Sequence[int], value: Any, call: Call) -> Array:
    return np.full(shape, value, call.dtype)


@forward("eye_like", widen=False)
def eye_like(x: Array, *, k: int) -> Array:
    rows, columns = x.shape
    return np.eye(rows, columns, min(max(k, -rows), columns), np.uint8)


@forward("one_hot", widen=False)
def one_hot(indices: Array, values: Array, *, depth: int, axis: int) -> Array:
    require_axis(axis, indices.ndim + 1)
    off, on = values
    classes = indices.astype(np.int64).ravel()
    (marked,) = np.nonzero((classes >= -depth) & (classes < depth))
    rows = np.full((classes.size, depth), off, values.dtype)
    rows[marked, classes[marked]] = on
    return np.moveaxis(rows.reshape(*indices.shape, depth), -1, axis)


@forward("range")
def range_(start: Array, limit: Array, delta: Array) -> Array:
    first, last, step = start.item(), limit.item(), delta.item()
    if step == 0:
        raise ValueError("delta cannot be 0")
    count = math.ceil((last - first) / step) if is_float(start.dtype) else len(range(first, last, step))
    # An integer product may wrap, but then the sum wraps back.
    return np.asarray(start + np.arange(max(count, 0)).astype(start.dtype) * delta)
