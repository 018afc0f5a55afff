"""What index tensors point at, and valid ones to draw, for the gathers and the scatters."""

import math

import numpy as np

from opconform.core.case import Source
from opconform.core.dtypes import Array, Shape
from opconform.ops.definition import Setting
from opconform.ops.validation import check_axis

# A prime, so that a cycle of this many does not line up with any axis.
_LONGEST_CYCLE = 4093


def from_the_front(indices: Array, length: int) -> Array:
    """Raises ValueError if an index lies outside an axis of this length."""
    indices = indices.astype(np.int64)
    outside = indices[(indices < -length) | (indices >= length)]
    if outside.size:
        raise ValueError(f"index {outside[0]} is outside [{-length}, {length})")
    return np.where(indices < 0, indices + length, indices)


def element_index(shape: Shape, indices: Array, axis: int) -> tuple[Array, ...]:
    """The NumPy index in which each of `indices` keeps its own place on every other axis."""
    axis = check_axis(axis, len(shape))
    if indices.ndim != len(shape) or any(n > shape[at] for at, n in enumerate(indices.shape) if at != axis):
        raise ValueError(f"indices of shape {list(indices.shape)} do not fit within {list(shape)} off axis {axis}")
    index: list[Array] = list(np.indices(indices.shape, sparse=True))
    index[axis] = from_the_front(indices, shape[axis])
    return tuple(index)


def tuple_index(shape: Shape, indices: Array, batch_dims: int = 0) -> tuple[Array, ...]:
    """The NumPy index for tuples that lie along the last axis of `indices`."""
    if not 0 <= batch_dims < min(len(shape), indices.ndim) or indices.shape[:batch_dims] != shape[:batch_dims]:
        shapes = f"{list(shape)} and indices {list(indices.shape)}"
        raise ValueError(f"data {shapes} must share {batch_dims} batch axes, and each have another axis")
    if not 1 <= indices.shape[-1] <= len(shape) - batch_dims:
        raise ValueError(f"an index tuple must have 1 to {len(shape) - batch_dims} items, not {indices.shape[-1]}")
    columns = zip(np.moveaxis(indices, -1, 0), shape[batch_dims:], strict=False)
    batch = np.indices(indices.shape[:-1], sparse=True)[:batch_dims]
    return (*batch, *(from_the_front(np.asarray(column), length) for column, length in columns))


def along_the_axis(setting: Setting) -> tuple[int, int]:
    length = setting.shapes["data"][setting.attrs["axis"]]
    return -length, max(length - 1, 0)


def _scrambled(counters: Array, length: int) -> Array:
    """Any `length` counters in a row give each place once, starting from the last."""
    stride = next(n for n in range(int(length * 0.38) + 1, length + 2) if math.gcd(n, length) == 1)
    return np.asarray((counters * stride - 1) % max(length, 1))


def _listed(indices: Array, lengths: Array | int) -> Source:
    """Every third index counts from the back."""
    signed = indices - (np.arange(indices.size).reshape(indices.shape) % 3 == 1) * lengths
    return Source("cycle", tuple(signed.ravel().tolist()) or (0,))


def distinct_elements(setting: Setting) -> Source | tuple[int, int]:
    """Indices that differ within each line, unless a reduction lets them meet."""
    if setting.attrs["reduction"] != "none":
        return along_the_axis(setting)
    axis, shape = setting.attrs["axis"], setting.shapes["indices"]
    length = setting.shapes["data"][axis]
    return _listed(_scrambled(np.indices(shape).sum(axis=0), length), length)


def index_tuples(setting: Setting) -> Source:
    """Tuples that do not repeat until all have been used."""
    *outer, items = setting.shapes["indices"]
    lengths = setting.shapes["data"][setting.attrs.get("batch_dims", 0) :][:items]
    count = math.prod(outer) if setting.attrs.get("reduction") == "none" else min(math.prod(outer), _LONGEST_CYCLE)
    places = _scrambled(np.arange(count), math.prod(lengths))
    return _listed(np.stack(np.unravel_index(places, lengths), axis=-1), np.array(lengths))
