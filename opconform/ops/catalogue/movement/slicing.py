"""Cutting, repeating and masking a tensor."""

import itertools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from opconform.core.dtypes import ALL
from opconform.ops.decorator import operator
from opconform.ops.definition import Attrs, Exact, Input, Output, Tensor
from opconform.ops.families.movement import slicing
from opconform.ops.validation import check_axes, check_axis


def _span(start: int, end: int, step: int, length: int) -> slice:
    """Unlike Python, the standard moves a backward start that lies before the axis onto its first element."""
    if step == 0:
        raise ValueError("a step cannot be 0")
    return slice(max(start, -length), end, step)


@operator(dtypes=ALL, accuracy=Exact(), family=slicing.SLICE)
def slice_(
    data: Tensor,
    *,
    starts: Sequence[int],
    ends: Sequence[int],
    axes: Sequence[int] | None = None,
    steps: Sequence[int] | None = None,
) -> Tensor:
    """Every step-th element from start up to end, along each of some axes. The bounds are clamped."""
    axes = check_axes(range(len(starts)) if axes is None else axes, data.ndim)
    steps = [1] * len(starts) if steps is None else steps
    if not len(starts) == len(ends) == len(axes) == len(steps):
        raise ValueError("starts, ends, axes and steps must have one length")
    index = [slice(None)] * data.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        index[axis] = _span(start, end, step, data.shape[axis])
    return data[tuple(index)]


def _parts(attrs: Attrs) -> int:
    return max(attrs["num_outputs"] or len(attrs["split"] or ()), 1)


@operator(dtypes=ALL, outputs=[Output("out", count=_parts)], accuracy=Exact(), family=slicing.SPLIT)
def split(
    input: Tensor, *, split: Sequence[int] | None = None, axis: int = 0, num_outputs: int | None = None
) -> list[Tensor]:
    """Cut along an axis into parts of the lengths in `split`, or into equal parts of which the last may be shorter."""
    before = (slice(None),) * check_axis(axis, input.ndim)
    length = input.shape[axis]
    if (split is None) == (num_outputs is None):
        raise ValueError("exactly one of split and num_outputs must be given")
    if num_outputs is not None and num_outputs > 0:
        share = -(-length // num_outputs)
        split = [share] * (num_outputs - 1) + [length - share * (num_outputs - 1)]
    if not split or min(split) < 0 or sum(split) != length:
        raise ValueError(f"an axis of length {length} cannot be cut into parts of lengths {list(split or ())}")
    cuts = itertools.accumulate(split, initial=0)
    return [input[(*before, slice(start, end))] for start, end in itertools.pairwise(cuts)]


@operator(dtypes=ALL, accuracy=Exact(), family=slicing.TILE)
def tile(input: Tensor, *, repeats: Sequence[int]) -> Tensor:
    """Repeat the whole tensor so many times along each axis."""
    if len(repeats) != input.ndim or min(repeats, default=0) < 0:
        raise ValueError(f"repeats {list(repeats)} must hold a count of 0 or more for each of {input.ndim} axes")
    return np.tile(input, repeats)


@operator(dtypes=ALL, accuracy=Exact(), family=slicing.EXPAND)
def expand(input: Tensor, *, shape: Sequence[int]) -> Tensor:
    """Broadcast against a shape, which may itself have fewer axes, or lengths of 1."""
    return np.broadcast_to(input, np.broadcast_shapes(input.shape, tuple(shape)))


@operator(dtypes=ALL, accuracy=Exact(), family=slicing.TRILU)
def trilu(input: Tensor, *, k: int = 0, upper: Literal[0, 1] = 1) -> Tensor:
    """Keep what lies on and above (or below) the k-th diagonal of each matrix, and zero the rest."""
    if input.ndim < 2:
        raise ValueError(f"need at least 2 axes, not {input.ndim}")
    row, column = np.indices(input.shape[-2:], sparse=True)
    return np.where(column - row >= k if upper else column - row <= k, input, np.zeros((), input.dtype))


_SEQUENCE_LENS = Input(
    dtype="int64",
    shape=lambda shapes, attrs: (shapes["input"][attrs["batch_axis"]],),
    domain=lambda setting: (0, setting.shapes["input"][setting.attrs["time_axis"]]),
)


@operator(dtypes=ALL, inputs={"sequence_lens": _SEQUENCE_LENS}, accuracy=Exact(), family=slicing.REVERSE_SEQUENCE)
def reverse_sequence(
    input: Tensor, sequence_lens: Tensor, *, batch_axis: Literal[0, 1] = 1, time_axis: Literal[0, 1] = 0
) -> Tensor:
    """Reverse the first so many steps of each sequence in a batch, and copy the rest."""
    if input.ndim < 2 or batch_axis == time_axis:
        raise ValueError("need at least 2 axes, one for the batch and the other for time")
    batch, steps = input.shape[batch_axis], input.shape[time_axis]
    if sequence_lens.shape != (batch,) or np.any((sequence_lens < 0) | (sequence_lens > steps)):
        raise ValueError(f"sequence_lens must hold {batch} lengths in [0, {steps}]")
    index = list(np.indices(input.shape[:2], sparse=True))
    step, length = index[time_axis], sequence_lens[index[batch_axis]]
    index[time_axis] = np.where(step < length, length - 1 - step, step)
    return input[tuple(index)]
