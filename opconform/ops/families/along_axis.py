"""Operators with one input that work on each line along the attribute `axis`, such as norm and softmax."""

import math
from collections.abc import Iterator
from typing import Any

from opconform.core.dtypes import FLOATS, Shape
from opconform.ops.definition import Attrs, Family, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import data_inputs, drawn, edge, in_layouts, is_lead, with_set
from opconform.ops.families.lines import line_sweeps
from opconform.ops.families.views import columns, rows


def the_axis(attrs: Attrs, rank: int) -> tuple[int]:
    return (attrs["axis"] % rank,)


def _on(operator: Operator, name: str, shape: Shape, axis: int, x: InputDraft | None = None, **fields: Any) -> Draft:
    return edge(operator, name, shape, {"axis": axis}, inputs={data_inputs(operator)[0]: x or InputDraft()}, **fields)


def _axes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for axis in range(-4, 4) if is_lead(operator, dtype) else (1, -2):
        yield _on(operator, "axis", (2, 3, 4, 5), axis)
    yield _on(operator, "axis", (7,), 0)
    if is_lead(operator, dtype):
        yield _on(operator, "axis", (7,), -1)
        yield _on(operator, "axis", (2, 1, 3, 2, 3, 2), 4)
        yield _on(operator, "axis", (1, 6, 1), 1)
        for axis in range(3):
            yield _on(operator, "cube", (4, 4, 4), axis)


def _empty(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _on(operator, "empty-batch", (0, 5), 1)
    yield _on(operator, "empty-axis", (3, 0), 1)
    if is_lead(operator, dtype):
        yield _on(operator, "empty-batch", (2, 3, 0), 1)
        yield _on(operator, "empty-axis", (0, 3), 0)


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    name = data_inputs(operator)[0]
    for attrs in operator.vary[1:]:
        yield Draft("attrs", (3, 5, 19), {"axis": -1, **attrs})
        yield Draft("attrs-ties", (3, 5, 4), {"axis": 1, **attrs}, {name: drawn("choice", (0, 1))})
        if dtype in FLOATS:
            yield Draft("attrs-small", (4, 9), {"axis": 1, **attrs}, {name: drawn("normal", (0, 1e-3))})
        if is_lead(operator, dtype):
            infinities = with_set(("1, 0", math.inf), ("2, 4", -math.inf), ("3, -1", math.inf))
            yield Draft("attrs-inf", (4, 9), {"axis": 1, **attrs}, {name: infinities})
            yield Draft("attrs-single", (3, 1, 2), {"axis": 1, **attrs})


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from in_layouts(operator, dtype, _on(operator, "", (2, 3, 5, 7), 1))
    if is_lead(operator, dtype):
        yield from in_layouts(operator, dtype, _on(operator, "", (5, 19), -1))


VIEWS = (rows(axis=-1), columns(axis=0))
ALONG_AXIS = Family(
    "along an axis",
    {"axes": _axes, "empty": _empty, **line_sweeps(*VIEWS), "attributes": _attributes, "layouts": _layouts},
    coupled_axes=the_axis,
)
