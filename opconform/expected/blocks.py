"""Cuts a large case into independent blocks, so that the reference needs little memory and stays in the cache."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from opconform.core.dtypes import Array, Shape
from opconform.expected.cost import block_lengths
from opconform.expected.drawn_case import DrawnCase
from opconform.ops.definition import Split

Joined = TypeVar("Joined")
Index = tuple[slice, ...]

_SHORT_AXIS = 64


class _OtherRank(Exception):
    """An output lacks an axis of the inputs, so `coupled_axes` does not say where its blocks go."""


@dataclass
class Block:
    """One of `count` blocks of a case, which takes a span of each split."""

    whole: DrawnCase
    spans: Sequence[tuple[Split, slice]] = ()
    count: int = 1

    @cached_property
    def drawn(self) -> DrawnCase:
        """The case, with only this block of its inputs."""
        if not self.spans:
            return self.whole
        part, indexes = copy(self.whole), {name: self.input_index(name) for name in self.whole.setting.shapes}
        part.setting = replace(part.setting, block=indexes)
        part.inputs = [
            x if x is None else cut(x, indexes[name]) for name, x in zip(part.names, part.inputs, strict=True)
        ]
        return part

    def input_index(self, name: str) -> Index:
        shape = self.whole.setting.shapes[name]
        index = [slice(None)] * len(shape)
        for split, span in self.spans:
            if (axis := split.inputs.get(name)) is not None:
                index[axis] = _scaled(span, shape[axis] // split.length)
        return tuple(index)

    def output_place(self, place: int, shape: Shape) -> tuple[Index, Shape]:
        """Where an output of this shape goes in the whole output, and the shape of that."""
        if self.spans and not self.whole.operator.family.splits and len(shape) != self.whole.inputs[0].ndim:
            raise _OtherRank
        index, whole = [slice(None)] * len(shape), list(shape)
        for split, span in self.spans:
            if (axis := split.outputs[min(place, len(split.outputs) - 1)]) is not None:
                each = shape[axis] // (span.stop - span.start)
                index[axis], whole[axis] = _scaled(span, each), each * split.length
        return tuple(index), tuple(whole)

    def sharing(self, name: str) -> int:
        """How many terms the gradient of an input's element adds up, if they span blocks, and otherwise 1."""
        lacking = [(split, span) for split, span in self.spans if name not in split.inputs]
        is_cut = any(span.stop - span.start < split.length for split, span in lacking)
        if not is_cut:
            return 1
        uses = self.whole.inputs[0].size // max(math.prod(self.whole.setting.shapes[name]), 1)
        return max(math.prod(split.length for split, _ in lacking), uses)


def _scaled(span: slice, factor: int) -> slice:
    return slice(span.start * factor, span.stop * factor)


def cut(array: Array, index: Index) -> Array:
    """A block of an array. NumPy's inner loop runs along the fastest axis in memory, so that is made a long one."""
    block = array[index] if index else array
    if block.shape == array.shape or block.shape[-1] >= _SHORT_AXIS:
        return block
    longest = int(np.argmax(block.shape))
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(block, longest, -1)), -1, longest)


def in_blocks(drawn: DrawnCase, compute: Callable[[Iterable[Block]], Joined]) -> Joined:
    """Calls `compute` with the blocks of a case. A small case, or one that cannot be cut, is a single block."""
    pieces = [
        [(split, slice(start, min(start + piece, split.length))) for start in range(0, split.length, piece)]
        for split, piece in block_lengths(drawn.operator, drawn.setting)
    ]
    if (count := math.prod(map(len, pieces))) > 1:
        try:
            return compute(Block(drawn, spans, count) for spans in itertools.product(*pieces))
        except _OtherRank:
            pass
    return compute([Block(drawn)])
