"""Giving a tensor another shape or order."""

import math
from collections.abc import Sequence

import numpy as np

from opconform_numpy.table import Array, backward, forward


@forward("identity", widen=False)
def identity(x: Array) -> Array:
    return x.copy()


@forward("reshape", widen=False)
def reshape(x: Array, *, shape: Sequence[int], allowzero: int) -> Array:
    if min(shape, default=0) < -1 or (not allowzero and 0 in shape[x.ndim :]):
        raise ValueError(f"cannot reshape {x.shape} to {shape}")
    return x.reshape(shape if allowzero else [length or x.shape[axis] for axis, length in enumerate(shape)]).copy()


@forward("flatten", widen=False)
def flatten(x: Array, *, axis: int) -> Array:
    if abs(axis) > x.ndim:
        raise ValueError(f"axis {axis} is outside [{-x.ndim}, {x.ndim}]")
    return x.flatten().reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@forward("squeeze", widen=False)
def squeeze(x: Array, *, axes: Sequence[int] | None) -> Array:
    return (x.squeeze() if axes is None else x.squeeze(tuple(axes))).copy()


@forward("unsqueeze", widen=False)
def unsqueeze(x: Array, *, axes: Sequence[int]) -> Array:
    return np.expand_dims(x, tuple(axes)).copy()


def _reshaped_back(cotangent: Array, x: Array) -> Array:
    return cotangent.reshape(x.shape)


for _op in ("identity", "reshape", "flatten", "squeeze", "unsqueeze"):
    backward(_op, widen=False)(_reshaped_back)


@forward("shape", widen=False)
def shape(x: Array, *, start: int, end: int | None) -> Array:
    return np.array(x.shape, np.int64)[start:end]


@forward("size", widen=False)
def size(x: Array) -> Array:
    return np.array(x.size)


@forward("transpose", widen=False)
def transpose(x: Array, *, perm: Sequence[int] | None) -> Array:
    if perm and min(perm) < 0:
        raise ValueError(f"perm {perm} has a negative axis")
    return x.transpose(perm).copy()


@backward("transpose", widen=False)
def transpose_backward(cotangent: Array, x: Array, *, perm: Sequence[int] | None) -> Array:
    return cotangent.transpose(np.argsort(perm) if perm else None)


@forward("depth_to_space", widen=False)
def depth_to_space(x: Array, *, blocksize: int, mode: str) -> Array:
    batch, channels, height, width = x.shape
    depth = channels // blocksize**2
    if mode == "DCR":
        blocks = x.reshape(batch, blocksize, blocksize, depth, height, width).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(batch, depth, blocksize, blocksize, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.copy().reshape(batch, depth, height * blocksize, width * blocksize)


@forward("space_to_depth", widen=False)
def space_to_depth(x: Array, *, blocksize: int, mode: str) -> Array:
    batch, depth, height, width = x.shape
    rows, columns = height // blocksize, width // blocksize
    blocks = x.reshape(batch, depth, rows, blocksize, columns, blocksize)
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    return blocks.transpose(order).copy().reshape(batch, depth * blocksize**2, rows, columns)


@backward("depth_to_space", widen=False)
def depth_to_space_backward(cotangent: Array, x: Array, *, blocksize: int, mode: str) -> Array:
    return space_to_depth(cotangent, blocksize=blocksize, mode=mode)


@backward("space_to_depth", widen=False)
def space_to_depth_backward(cotangent: Array, x: Array, *, blocksize: int, mode: str) -> Array:
    return depth_to_space(cotangent, blocksize=blocksize, mode=mode)
