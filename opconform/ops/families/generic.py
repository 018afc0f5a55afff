"""The sweeps of an operator of which little is known: that its inputs have one shape, of rank two if need be."""

from collections.abc import Iterator

from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft
from opconform.ops.families.edges import data_inputs, drawn, edge, in_layouts, magnitude_ranges
from opconform.ops.families.tiles import (
    PAST_16_BITS,
    each_axis,
    far_offsets,
)


def _shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for shape in ((1, 1), (4, 4), (3, 17), (17, 3), (2, 1025), (7,), (2, 3, 4, 5)):
        yield edge(operator, "shape", shape)


def _tiles(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from each_axis(
        operator, dtype, lambda n: edge(operator, "columns", (3, n)), lambda n: edge(operator, "rows", (n, 3))
    )
    yield from far_offsets(operator, dtype, edge(operator, "offsets", PAST_16_BITS))


def _magnitudes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for name, sizes in magnitude_ranges(dtype).items():
        free = [name for name in data_inputs(operator) if operator.input(name).domain is None]
        if name != "any-size" and free:
            yield edge(operator, name, (8, 8), inputs=dict.fromkeys(free, drawn("magnitudes", sizes)))


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for attrs in operator.vary[1:]:
        yield Draft("attrs", (8, 8), attrs)


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    return in_layouts(operator, dtype, edge(operator, "", (9, 9)))


GENERIC = Family(
    "generic",
    {"shapes": _shapes, "tiles": _tiles, "magnitudes": _magnitudes, "attributes": _attributes, "layouts": _layouts},
)
