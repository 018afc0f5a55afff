"""Operators that reduce one input over the attribute `axes`."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from opconform.core.dtypes import FLOATS, INTEGERS, Scalar, Shape, integer_range
from opconform.ops.definition import Attrs, Family, Operator
from opconform.ops.draft import Draft
from opconform.ops.families.edges import BODY_AND_TAIL, drawn, edge, in_layouts, is_lead, with_set
from opconform.ops.families.lines import line_sweeps
from opconform.ops.families.tiles import (
    LONGEST,
    in_tiles,
)
from opconform.ops.families.views import columns, rows
from opconform.ops.validation import check_axes


def reduced_axes(axes: Sequence[int] | None, noop_with_empty_axes: int, rank: int) -> tuple[int, ...]:
    """Raises ValueError on invalid axes."""
    return check_axes(axes, rank) if axes else () if noop_with_empty_axes else tuple(range(rank))


def _coupled_axes(attrs: Attrs, rank: int) -> tuple[int, ...]:
    return reduced_axes(attrs["axes"], attrs["noop_with_empty_axes"], rank)


def _over(operator: Operator, name: str, shape: Shape, axes: Sequence[int] | None, **attrs: Any) -> Draft:
    return edge(operator, name, shape, attrs if axes is None else {"axes": list(axes), **attrs})


def _axes(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Kernels merge neighbouring axes, and have a path for each pattern of kept and reduced ones that remains."""
    yield _over(operator, "all", (3, 5, 7), None, keepdims=0)
    yield _over(operator, "axes", (3, 4, 5), [1])
    yield _over(operator, "axes", (3, 4, 5), [0, 2], keepdims=0)
    yield _over(operator, "scalar", (), None)
    if not is_lead(operator, dtype):
        return
    subsets = (axes for count in range(1, 5) for axes in itertools.combinations(range(4), count))
    for turn, axes in enumerate(subsets):
        yield _over(operator, "axes", (2, 3, 4, 5), axes, keepdims=turn % 2)
    yield _over(operator, "all", (3, 5, 7), None)
    yield _over(operator, "all", (3, 5), [])
    yield _over(operator, "all", (4099,), None, keepdims=0)
    yield _over(operator, "unordered", (4, 4, 4), [2, 0], keepdims=0)
    yield _over(operator, "unordered", (4, 4, 4), [-1, 1])
    yield _over(operator, "unordered", (2, 3, 2, 3, 2, 3), [-2, 0, -4], keepdims=0)
    yield _over(operator, "ones", (1, 6, 1), [0, 2], keepdims=0)
    yield _over(operator, "ones", (1, 6, 1), [1], keepdims=0)
    yield _over(operator, "ones", (1, 1), [0], keepdims=0)
    yield _over(operator, "scalar", (), [], keepdims=0)
    # Large enough for the threaded paths.
    for axes in ((1,), (0, 2)):
        yield _over(operator, "blocks", (19, 33, 37), axes)


def _whole(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Reducing everything to one number is a path of its own, which the special values of lines never reach."""
    if is_lead(operator, dtype):
        fills = {
            "nan-in-body": with_set(("5", math.nan)),
            "nan-in-tail": with_set(("-1", math.nan)),
            "inf": with_set(("5", math.inf)),
            "only-inf": drawn("fill", math.inf),
            "only-minus-inf": drawn("fill", -math.inf),
        }
        for name, data in fills.items():
            yield edge(operator, f"whole-{name}", (BODY_AND_TAIL,), inputs={"data": data}, grad=False)


def _needles(dtype: str) -> dict[str, Scalar]:
    """Values of which one decides a whole reduction."""
    if dtype in FLOATS:
        return {"nan": math.nan, "inf": math.inf}
    low, high = integer_range(dtype)
    # The low half has its top bit set, and in 64 bits no float holds the whole.
    wide = high >> 8 | 1
    return {"wide": wide, "wide-negative": -wide} if low and high >= 2**31 - 1 else {}


def _long_whole(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Past some size, a reduction is handed to threads or to another library, with its own way of merging parts."""
    for name, value in _needles(dtype).items():
        # So near 1, a product stays in range.
        ones = drawn("fill", 1) if dtype in INTEGERS else drawn("uniform", (0.99, 1.01))
        data = replace(ones, overrides=(("4100", value),))
        yield edge(operator, f"long-whole-{name}", (8195,), inputs={"data": data}, grad=False)


def _patterns(operator: Operator, dtype: str) -> Iterator[Draft]:
    """The paths for a reduced axis between kept ones, and the reverse, need enough lines to share among threads."""
    places = ("1, 0, 1", "2, -1, -1", "3, 3, 16")
    if dtype == "bool":
        fills = {f"-mostly-{n}": drawn("fill", n, overrides=tuple((at, 1 - n) for at in places)) for n in (0, 1)}
    elif dtype in FLOATS:
        fills = {"": with_set(*zip((*places, "4, :, 2"), (-math.inf, math.inf, math.inf, -math.inf), strict=True))}
    else:
        fills = {"": with_set(*zip(places, _needles(dtype).values(), strict=False))}
    for (name, axes), (suffix, data) in itertools.product({"middle": [1], "around": [0, 2]}.items(), fills.items()):
        yield replace(_over(operator, name + suffix, (5, 6, 19), axes), inputs={"data": data}, grad=False)


def _tiled_patterns(operator: Operator, dtype: str) -> Iterator[Draft]:
    """The paths that lines do not reach, with enough elements to be split among blocks and merged."""
    middle, around = _over(operator, "middle", (3, LONGEST, 5), [1]), _over(operator, "around", (72, 5, 67), [0, 2])
    yield from in_tiles(operator, dtype, middle, around, _over(operator, "whole", (17, 264), None, keepdims=0))


def _noop(operator: Operator, dtype: str) -> Iterator[Draft]:
    """With no axis to reduce, the other steps of a composite reduction still apply."""
    yield _over(operator, "noop", (3, 5), [], noop_with_empty_axes=1)
    if is_lead(operator, dtype):
        yield _over(operator, "noop", (3, 5), None, noop_with_empty_axes=1, keepdims=0)
        yield _over(operator, "noop", (), None, noop_with_empty_axes=1)
        yield _over(operator, "noop-empty", (2, 0), [], noop_with_empty_axes=1)
        yield _over(operator, "noop-ignored", (3, 5), [1], noop_with_empty_axes=1)


def _empty(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _over(operator, "empty-axis", (3, 0), [1], keepdims=0)
    yield _over(operator, "empty-batch", (0, 5), [1])
    if is_lead(operator, dtype):
        yield _over(operator, "empty-axis", (2, 0, 4), [1])
        yield _over(operator, "empty-axis", (0, 3, 2), [0, 2], keepdims=0)
        yield _over(operator, "empty-axis", (2, 0), None)
        yield _over(operator, "empty-axis", (0,), None, keepdims=0)
        yield _over(operator, "empty-negative-axis", (3, 0), [-1])
        yield _over(operator, "empty-negative-axis", (0, 3), [-1], keepdims=0)
        yield _over(operator, "empty-batch", (2, 3, 0), [1], keepdims=0)
        yield _over(operator, "empty-batch", (0, 0), [0])


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from in_layouts(operator, dtype, _over(operator, "", (2, 3, 5, 7), [2, 3]))
    if is_lead(operator, dtype):
        yield from in_layouts(operator, dtype, _over(operator, "", (2, 3, 5, 7), [1], keepdims=0))


VIEWS = (rows(axes=[-1]), columns(axes=[0]))
REDUCTION = Family(
    "reduction",
    {
        "axes": _axes,
        "whole": _whole,
        "long-whole": _long_whole,
        "patterns": _patterns,
        "tiled-patterns": _tiled_patterns,
        "noop": _noop,
        "empty": _empty,
        **line_sweeps(*VIEWS),
        "layouts": _layouts,
    },
    coupled_axes=_coupled_axes,
)
