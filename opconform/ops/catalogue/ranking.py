"""Operators that pick the largest or smallest elements along an axis."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from opconform.bounds import plain
from opconform.core.dtypes import NUMBERS, Array
from opconform.ops.decorator import operator
from opconform.ops.definition import Exact, Operator, Output, Setting, Tensor
from opconform.ops.draft import Draft
from opconform.ops.families.along_axis import ALONG_AXIS
from opconform.ops.families.derived import refined, without
from opconform.ops.families.edges import LONG, drawn, is_lead
from opconform.ops.families.tiles import TILE_LENGTHS, across_tiles, uneven
from opconform.ops.validation import axis_in_range

# Picking sums nothing, so of the many sizes of floats only those that a narrower comparison confuses matter.
_ABOUT_SUMS = ("all-huge", "all-small", "big", "cancelling", "count", "long", "small", "attrs-small")
_PICKING = refined(ALONG_AXIS, lambda draft, dtype: None if draft.name in _ABOUT_SUMS else draft)
_OF_SOMETHING = refined(_PICKING, lambda draft, dtype: None if draft.name == "empty-axis" else draft)


def _beside_nan(x: Array, axis: int, keepdims: int = 1) -> Tensor:
    """The standard does not say where NaN stands in the order."""
    return (x != x).any(axis, keepdims=bool(keepdims))


def _position(find: Callable[..., Array], data: Array, axis: int, keepdims: int, last: int) -> Array:
    if not data.shape[axis]:
        raise ValueError(f"axis {axis} is empty, so it has no element to pick")
    found = find(np.flip(data, axis) if last else data, axis, keepdims=bool(keepdims))
    return data.shape[axis] - 1 - found if last else found


def _far_index(operator: Operator, dtype: str) -> Iterator[Draft]:
    """An index kept in the data's dtype, or in 16 bits, goes wrong."""
    if dtype in ("float16", "float32", "int8"):
        far = drawn("fill", 1, overrides=(("0, -2", 2), ("0, -4", 0)))
        yield Draft("far-index", (1, LONG), {**operator.vary[0], "axis": 1}, {next(iter(operator.inputs)): far})


def _position_is_open(data: Array, *, axis: int, keepdims: int) -> Tensor:
    """A line with a NaN, since the standard does not say where that stands in the order."""
    return _beside_nan(data, axis, keepdims)


_position_operator = operator(
    dtypes=NUMBERS,
    outputs=(Output("out", "int64"),),
    accuracy=Exact(),
    family=_OF_SOMETHING,
    sweeps={"far": _far_index},
    vary=[{}, {"select_last_index": 1}, {"keepdims": 0}, {"keepdims": 0, "select_last_index": 1}],
    validate=axis_in_range,
    silent=_position_is_open,
)


@_position_operator
def arg_max(
    data: Tensor, *, axis: int = 0, keepdims: Literal[0, 1] = 1, select_last_index: Literal[0, 1] = 0
) -> Tensor:
    """The position of the largest element along an axis: the first of equals, or the last."""
    return _position(np.argmax, data, axis, keepdims, select_last_index)


@_position_operator
def arg_min(
    data: Tensor, *, axis: int = 0, keepdims: Literal[0, 1] = 1, select_last_index: Literal[0, 1] = 0
) -> Tensor:
    """The position of the smallest element along an axis: the first of equals, or the last."""
    return _position(np.argmin, data, axis, keepdims, select_last_index)


def _winner_is_open(input: Array, *, axis: int) -> Tensor:
    """A line with a NaN, since the standard does not say whether that is the largest."""
    return _beside_nan(input, axis)


@operator(
    accuracy=Exact(),
    family=_PICKING,
    validate=axis_in_range,
    silent=_winner_is_open,
    differentiable=False,
)
def hardmax(input: Tensor, *, axis: int = -1) -> Tensor:
    """1 at the first largest element along an axis, and 0 elsewhere."""
    marks = np.zeros(input.shape)
    if input.size:
        np.put_along_axis(marks, np.argmax(input, axis, keepdims=True), 1, axis)
    return marks


def _k_in_range(setting: Setting) -> None:
    axis_in_range(setting)
    k, length = setting.attrs["k"], setting.shapes["x"][setting.attrs["axis"]]
    if not 1 <= k <= length:
        raise ValueError(f"k is {k}, but must be from 1 to the length of the axis, {length}")


def _k_that_fits(draft: Draft, dtype: str) -> Draft:
    assert draft.shape is not None
    return replace(draft, attrs={**draft.attrs, "k": min(draft.attrs["k"], draft.shape[draft.attrs["axis"]])})


def _counts(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Kernels scan for one element, keep a heap for a few, and partition or sort for many."""
    ties = {"x": drawn("integers", (0, 20))}
    for k in (1, 2, 16, 130, 257) if is_lead(operator, dtype) else (1, 130):
        yield Draft("k", (3, 257), {"k": k, "largest": k % 2}, ties)
        if is_lead(operator, dtype):
            yield Draft("k", (257, 3), {"k": k, "largest": 1 - k % 2, "axis": 0}, ties)
            yield Draft(
                "k-inf", (2, 257), {"k": k}, {"x": drawn("fill", -np.inf, overrides=(("1, 5", 0),))}, grad=False
            )
    if is_lead(operator, dtype):
        yield Draft("unsorted", (5, 19), {"k": 1, "sorted": 0})
        yield Draft("empty-batch", (0, 3), {"k": 1})
    yield from across_tiles(operator, dtype, lambda k: Draft("k", (2, 4099), {"k": k}))
    # Blocks of unlike scales, so that one block holds most of the winners.
    yield from across_tiles(
        operator,
        dtype,
        lambda k: uneven(Draft("k-gathered", (2, 4099), {"k": k}), x={-1: 512}),
        lengths=TILE_LENGTHS[:3],
    )


def _order_is_open(x: Array, *, axis: int, k: int, sorted: int) -> Tensor:
    """A line with a NaN, and the order of several elements where `sorted` is 0."""
    return _beside_nan(x, axis) | (not sorted and k > 1)


@operator(
    dtypes=NUMBERS,
    outputs=("values", Output("indices", "int64")),
    accuracy=Exact(),
    family=refined(without(_OF_SOMETHING, "long"), _k_that_fits),
    sweeps={"counts": _counts, "far": _far_index},
    vary=[{"k": 3}, {"k": 4, "largest": 0}],
    validate=_k_in_range,
    silent=_order_is_open,
)
def top_k(
    x: Tensor, *, k: int, axis: int = -1, largest: Literal[0, 1] = 1, sorted: Literal[0, 1] = 1
) -> tuple[Tensor, Tensor]:
    """The k largest or smallest elements along an axis, and their positions. Of equals, the first comes first."""
    keys = plain(x)
    if largest:
        # Inverting the bits reverses the order of integers, and unlike negation cannot overflow.
        keys = -keys if keys.dtype.kind == "f" else ~keys
    indices = np.take(np.argsort(keys, axis, kind="stable"), np.arange(k), axis)
    return np.take_along_axis(x, indices, axis), indices
