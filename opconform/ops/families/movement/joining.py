"""Operators that join any number of tensors along the attribute `axis`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from opconform.core.dtypes import FLOATS, Shape, integer_range
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.along_axis import the_axis
from opconform.ops.families.edges import drawn, in_layouts, is_lead, lengths, magnitude_ranges, special_values
from opconform.ops.families.tiles import (
    PAST_16_BITS,
    across_tiles,
    far_offsets,
)


def _parts(name: str, shape: Shape, axis: int, extents: Sequence[int], like: InputDraft | None = None) -> Draft:
    """One input for each extent, which stands in place of `shape[axis]`."""
    at = axis % len(shape)
    shapes = [(*shape[:at], extent, *shape[at + 1 :]) for extent in extents]
    inputs = {f"x{place}": replace(like or InputDraft(), shape=part) for place, part in enumerate(shapes)}
    return Draft(name, shapes[0], {"axis": axis}, inputs, grad=True if len(extents) > 4 else None)


def _axes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for axis in range(-4, 4) if is_lead(operator, dtype) else (0, -2, 3):
        yield _parts("axis", (2, 3, 4, 5), axis, (2, 1, 3))
    yield _parts("axis", (1,), -1, (3, 4))
    yield _parts("axis", (2, 1, 3, 2, 1, 2, 3), 5, (1, 2))
    yield _parts("cube", (3, 3, 3), 1, (3, 3, 3))


def _counts(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Kernels keep small tables of inputs, and take other paths when all parts are alike."""
    for count in (1, 2, 4, 5, 9, 17, 33, 65, 130, 300) if is_lead(operator, dtype) else (1, 5, 17):
        yield _parts(f"{count}-parts", (2, 1, 3), 1, [1 + place % 3 for place in range(count)])
    yield _parts("even-parts", (2, 1, 3), 1, [2] * 9)
    yield _parts("first-and-last-alike", (2, 1, 3), 1, (2, 3, 1, 2))


def _empty(operator: Operator, dtype: str) -> Iterator[Draft]:
    for name, extents in (("first", (0, 2, 3)), ("middle", (2, 0, 3)), ("last", (2, 3, 0)), ("all", (0, 0))):
        for axis in (0, 1) if is_lead(operator, dtype) else (1,):
            yield _parts(f"empty-{name}", (2, 2, 3), axis, extents)
    yield _parts("empty-rows", (0, 1), 1, (2, 3))
    yield _parts("empty-columns", (1, 0), 0, (2, 3))


def _tails(operator: Operator, dtype: str) -> Iterator[Draft]:
    for length in lengths(operator, dtype):
        yield _parts("tail", (2, 1), 1, (length, 3, length + 1))
        yield _parts("rows", (length, 1), 1, (1, 2))


def _tiles(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from across_tiles(
        operator,
        dtype,
        lambda n: _parts("parts", (2, 1), 1, (n, 3, n)),
        lambda n: _parts("outer", (n, 1), 1, (1, 2)),
        lambda n: _parts("inner", (1, n), 0, (2, 1)),
    )
    yield from far_offsets(operator, dtype, _parts("offsets", PAST_16_BITS, 1, (PAST_16_BITS[1], 35)))


def _special(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Whatever passes through arithmetic or another dtype on its way is changed."""
    for name, values in special_values(dtype).items():
        yield replace(_parts(name, (3, 1), 1, (19, 6), drawn("cycle", (*values, 1))), grad=False)
    anything = (
        drawn("magnitudes", magnitude_ranges(dtype)["any-size"])
        if dtype in FLOATS
        else drawn("integers", integer_range(dtype))
    )
    yield _parts("any-size", (3, 1), 1, (19, 6), anything)


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    for axis in (0, 1, 3) if is_lead(operator, dtype) else (1,):
        yield from in_layouts(operator, dtype, _parts("", (2, 3, 5, 7), axis, (2, 3)))


JOINING = Family(
    "joining",
    {
        "axes": _axes,
        "counts": _counts,
        "empty": _empty,
        "tails": _tails,
        "tiles": _tiles,
        "special": _special,
        "layouts": _layouts,
    },
    coupled_axes=the_axis,
)
