"""Cuts a large case into independent blocks, so that the reference's many passes stay in the cache."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from opconform.core.dtypes import Array
from opconform.expected.drawn_case import Cut, DrawnCase, whole

_BLOCK_ELEMENTS = 2**16
_SHORT_AXIS = 64


def _plan(drawn: DrawnCase) -> dict[int, tuple[int, int]]:
    """For each axis to cut, its length and the length of a piece."""
    coupled_axes = drawn.operator.family.coupled_axes
    shapes = list(drawn.setting.shapes.values())
    size = max((x.size for x in drawn.inputs if x is not None), default=0)
    if size <= _BLOCK_ELEMENTS or coupled_axes is None or len({len(shape) for shape in shapes}) != 1:
        return {}
    coupled = set(coupled_axes(drawn.case.attrs, len(shapes[0])))
    cuts = {}
    for axis, (length, *others) in enumerate(zip(*shapes, strict=True)):
        if size > _BLOCK_ELEMENTS and axis not in coupled and length > 1 and all(n == length for n in others):
            piece = max(length * _BLOCK_ELEMENTS // size, 1)
            cuts[axis] = (length, piece)
            size = size // length * piece
    return cuts


def _block(index: tuple[slice, ...], array: Array) -> Array:
    """NumPy's inner loop runs along the axis that varies fastest in memory, so that had better be a long one."""
    block = array[index]
    if block.shape[-1] >= _SHORT_AXIS:
        return block
    longest = int(np.argmax(block.shape))
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(block, longest, -1)), -1, longest)


def in_blocks(drawn: DrawnCase, compute: Callable[[Cut], Sequence[Array | None]]) -> list[Any]:
    """Calls `compute` on each block and joins the results. `compute` may return None for an array of zeros."""
    cuts = _plan(drawn)
    if not cuts:
        return list(compute(whole))
    rank = len(next(iter(drawn.setting.shapes.values())))
    pieces = [[slice(None)]] * rank
    for axis, (length, piece) in cuts.items():
        pieces[axis] = [slice(start, start + piece) for start in range(0, length, piece)]
    joined: list[Any] = []
    for index in itertools.product(*pieces):
        parts = compute(partial(_block, index))
        if any(part is not None and part.ndim != rank for part in parts):
            return list(compute(whole))
        joined = joined or [None] * len(parts)
        for place, part in enumerate(parts):
            if part is not None:
                if joined[place] is None:
                    shape = [cuts[axis][0] if axis in cuts else n for axis, n in enumerate(part.shape)]
                    joined[place] = np.zeros(shape, part.dtype)
                joined[place][index] = part
    return joined
