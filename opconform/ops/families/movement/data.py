"""Operators that move elements and compute nothing. Each brings its own geometry; the data to put through is shared."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from opconform.core.case import Source
from opconform.core.dtypes import FLOATS, Scalar, Shape, integer_range
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import LONG, data_inputs, in_layouts, is_lead, special_values
from opconform.ops.families.tiles import (
    Stretch,
    across_tiles,
    far_offsets,
)

INT32_MAX, INT64_MIN, INT64_MAX = 2**31 - 1, -(2**63), 2**63 - 1
EMPTY_BLOCKS = ((0, 3, 2), (2, 0, 3), (2, 3, 0))
_LEAD_LENGTHS = (1, 17, 64, 1025, LONG)
# Kernels that only copy are chosen by the size of an element, so one dtype of each size takes the longer sweeps.
_OTHER_SIZES = ("uint8", "float16", "int64")


def on(name: str, extent: Shape, /, **attrs: Any) -> Draft:
    return Draft(name, extent, attrs)


def awkward_values(dtype: str) -> tuple[Scalar, ...]:
    """Values that arithmetic, a mask applied by multiplying, or a trip through another dtype would change."""
    values = [value for group in special_values(dtype).values() for value in group]
    return tuple({repr(value): value for value in values}.values())


def fill_values(dtype: str) -> tuple[Scalar, ...]:
    """For an attribute, which kernels tend to pass on as a float or a double, whatever the dtype."""
    return (True,) if dtype == "bool" else (*awkward_values(dtype), 0.1 if dtype in FLOATS else 7)


def with_data(operator: Operator, draft: Draft, source: Source) -> Draft:
    """The draft, with each input of the case's dtype drawn from a source."""
    data = {name: replace(draft.inputs.get(name, InputDraft()), source=source) for name in data_inputs(operator)}
    return replace(draft, inputs={**draft.inputs, **data})


def moving(
    name: str,
    *,
    typical: Sequence[Draft],
    geometry: Callable[[], Iterable[Draft]],
    empty: Callable[[], Iterable[Draft]],
    tails: Callable[[int], Iterable[Draft]] = lambda length: (),
    tiles: Sequence[Stretch] = (),
    offsets: Sequence[Draft] = (),
) -> Family:
    """A family from drafts that state shapes and attributes.

    Args:
        name: The family's.
        typical: One for each path that a kernel is likely to have. They run in every dtype, on awkward values.
        geometry: The attributes' corners, for the lead dtype.
        empty: Those in which an input or the output has no elements, for the lead dtype. The first runs in more.
        tails: From a length, those that have it as the length of a run of copies.
        tiles: Each makes another axis long, or the same one on another path.
        offsets: Those whose inputs and output have more than 2¹⁶ elements.
    """

    def values(operator: Operator, dtype: str) -> Iterator[Draft]:
        for draft in typical:
            if dtype in FLOATS or any(draft.inputs.get(it, InputDraft()).source for it in data_inputs(operator)):
                yield draft
            else:
                yield with_data(operator, draft, Source("integers", integer_range(dtype)))
            if dtype in FLOATS or (dtype != "bool" and draft is typical[0]):
                special = replace(draft, name=f"{draft.name}-special", grad=False)
                yield with_data(operator, special, Source("choice", (*awkward_values(dtype), 1)))

    def corners(operator: Operator, dtype: str) -> Iterable[Draft]:
        return geometry() if is_lead(operator, dtype) else ()

    def without_elements(operator: Operator, dtype: str) -> Iterable[Draft]:
        if is_lead(operator, dtype):
            return empty()
        return islice(empty(), 1) if dtype in _OTHER_SIZES else ()

    def runs(operator: Operator, dtype: str) -> Iterator[Draft]:
        other_lengths = (1027,) if dtype in _OTHER_SIZES else ()
        for length in _LEAD_LENGTHS if is_lead(operator, dtype) else other_lengths:
            yield from (replace(draft, grad=False) if length == LONG else draft for draft in tails(length))

    def tiled(operator: Operator, dtype: str) -> Iterator[Draft]:
        yield from across_tiles(operator, dtype, *tiles)
        yield from far_offsets(operator, dtype, *offsets)

    def layouts(operator: Operator, dtype: str) -> Iterable[Draft]:
        return in_layouts(operator, dtype, typical[0]) if is_lead(operator, dtype) or dtype in _OTHER_SIZES else ()

    sweeps = {"values": values, "geometry": corners, "empty": without_elements, "tails": runs, "layouts": layouts}
    return Family(name, {**sweeps, "tiles": tiled} if tiles or offsets else sweeps)
