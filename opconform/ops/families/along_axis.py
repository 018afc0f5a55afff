"""Operators with one input that work on each line along the attribute `axis`, such as norm and softmax."""

import math
from collections.abc import Iterator
from typing import Any

from opconform.core.dtypes import FLOATS, FORMATS, Shape
from opconform.ops.definition import Attrs, Family, Operator, Setting
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import (
    data_inputs,
    drawn,
    edge,
    in_layouts,
    is_lead,
    lengths,
    magnitude_ranges,
    ordinary_values,
    special_values,
    with_set,
)


def check_axis(axis: int, rank: int) -> int:
    """The axis counted from the front. Raises ValueError if there is no such axis."""
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is outside [{-rank}, {rank})")
    return axis % rank


def axis_in_range(setting: Setting) -> None:
    check_axis(setting.attrs["axis"], len(next(iter(setting.shapes.values()))))


def the_axis(attrs: Attrs, rank: int) -> tuple[int]:
    return (attrs["axis"] % rank,)


def _on(operator: Operator, name: str, shape: Shape, axis: int, x: InputDraft | None = None, **fields: Any) -> Draft:
    return edge(operator, name, shape, {"axis": axis}, inputs={data_inputs(operator)[0]: x or InputDraft()}, **fields)


def _both_ways(operator: Operator, name: str, lines: int, length: int, x: InputDraft | None = None) -> Iterator[Draft]:
    """Kernels take one path for the last axis and another for the rest."""
    yield _on(operator, name, (lines, length), -1, x)
    yield _on(operator, name, (length, lines), 0, x)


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


def _tails(operator: Operator, dtype: str) -> Iterator[Draft]:
    for length in lengths(operator, dtype):
        if length < 5000:
            yield _on(operator, "tail", (3, length), -1)
            yield _on(operator, "tail", (length, 3), 0)
            yield _on(operator, "lines", (5, length), 0)
        else:
            yield _on(operator, "lines", (length // 2, 2), 1)


def _long(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Terms of one sign stall a narrow accumulator. One large term shows a skipped end, whatever the length."""
    if dtype in FLOATS:
        yield from _both_ways(operator, "long", 2, 8195, drawn("uniform", (0.5, 1)))
        for name, place in (("first", 0), ("last", -1)):
            x = drawn("uniform", (0.01, 0.02), overrides=((f":, {place}", 20.0),))
            yield _on(operator, f"heavy-{name}", (2, 4099), -1, x)


def _special(operator: Operator, dtype: str) -> Iterator[Draft]:
    """The first line is left ordinary, and must stay right."""
    for name, values in special_values(dtype).items():
        first, last = values[0], values[min(1, len(values) - 1)]
        cells = (
            ("1", "0", first),
            ("2", "-1", last),
            ("3", ":", last),
            ("4", "2", first),
            ("4", "9", last),
            ("5", ":", first),
        )
        yield _on(operator, name, (6, 19), -1, with_set(*((f"{line}, {at}", value) for line, at, value in cells)))
        yield _on(operator, name, (19, 6), 0, with_set(*((f"{at}, {line}", value) for line, at, value in cells)))


def _magnitudes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for name, sizes in magnitude_ranges(dtype).items():
        yield from _both_ways(operator, name, 9, 19, drawn("magnitudes", sizes))
    if dtype in FLOATS:
        limits = FORMATS[dtype]
        # The fourth root of the range keeps squares in range, but not in the next narrower dtype.
        reach = limits.largest / 64 if dtype == "float16" else math.sqrt(math.sqrt(limits.largest)) / 16
        for name, size in (
            ("all-tiny", 1 / reach),
            ("all-small", 1e-5 if dtype != "float16" else 1e-4),
            ("all-huge", reach),
        ):
            yield _on(operator, name, (4, 19), -1, drawn("normal", (0, size)))
        offset = 1 / math.sqrt(limits.roundoff) * 8
        for name, centre in (("offset", offset), ("offset-negative", -offset)):
            yield _on(operator, name, (4, 19), -1, drawn("normal", (centre, 2)))


def _kinks(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from _both_ways(
        operator, "ties", 5, 19, drawn("choice", (0, 1) if dtype == "bool" else ordinary_values(dtype))
    )


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    name = data_inputs(operator)[0]
    for attrs in operator.vary[1:]:
        yield Draft("attrs", (3, 5, 19), {"axis": -1, **attrs})
        yield Draft("attrs-ties", (3, 5, 4), {"axis": 1, **attrs}, {name: drawn("choice", (0, 1))})
        if dtype in FLOATS:
            yield Draft("attrs-small", (4, 9), {"axis": 1, **attrs}, {name: drawn("normal", (0, 1e-3))})


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from in_layouts(operator, dtype, _on(operator, "", (2, 3, 5, 7), 1))
    if is_lead(operator, dtype):
        yield from in_layouts(operator, dtype, _on(operator, "", (5, 19), -1))


ALONG_AXIS = Family(
    "along an axis",
    {
        "axes": _axes,
        "empty": _empty,
        "tails": _tails,
        "long": _long,
        "special": _special,
        "magnitudes": _magnitudes,
        "kinks": _kinks,
        "attributes": _attributes,
        "layouts": _layouts,
    },
    coupled_axes=the_axis,
)
