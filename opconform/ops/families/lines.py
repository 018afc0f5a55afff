"""The data for any operator that works on independent lines of elements, however it is told which they are."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from opconform.core.dtypes import FLOATS, INTEGERS, Scalar, float_format, integer_range
from opconform.ops.definition import Operator, Sweep
from opconform.ops.draft import Draft
from opconform.ops.families.edges import (
    BODY_AND_TAIL,
    LONG,
    drawn,
    is_lead,
    lengths,
    magnitude_ranges,
    ordinary_values,
    special_values,
    with_set,
)
from opconform.ops.families.long_lines import long_sums, masked_tiles, tiles
from opconform.ops.families.tiles import (
    crosses_tiles,
)
from opconform.ops.families.views import Cell, View

# A vector of 16 and a tail.
LENGTH = 19


def _tails(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    for length in lengths(operator, dtype):
        if length == LONG:
            yield views[0].draft(operator, "lines", length // 2, 2)
            continue
        yield from (view.draft(operator, "tail", 3, length) for view in views)
        if is_lead(operator, dtype) or length < 1000:
            yield views[-1].draft(operator, "lines", length, 5)


def _long(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    """Terms of one sign stall a narrow accumulator. One large term shows a skipped end, whatever the length."""
    if dtype in FLOATS:
        yield from (view.draft(operator, "long", 2, 8195, drawn("uniform", (0.5, 1))) for view in views)
        for name, place in (("first", "0"), ("last", "-1")) if is_lead(operator, dtype) else (("last", "-1"),):
            x = drawn("uniform", (0.01, 0.02), overrides=views[0].cells((":", place, 20.0)))
            yield views[0].draft(operator, f"heavy-{name}", 2, 4099, x)
    if dtype == "float16":
        # The count itself overflows.
        yield views[0].draft(operator, "count", 1, LONG, drawn("uniform", (0.5, 0.55)), grad=False)
    yield from long_sums(views, operator, dtype)


def _float_cells(values: Sequence[Scalar]) -> list[Cell]:
    """Every sixth line, from the first, is left ordinary, and must stay right."""
    first, last = values[0], values[min(1, len(values) - 1)]
    places = (("0", first), ("-1", last), (":", last), ("2", first), (":", first))
    return [*((f"{line}::6", at, value) for line, (at, value) in enumerate(places, 1)), ("4::6", "9", last)]


def _special(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    for view in views:
        for name, values in special_values(dtype).items():
            if dtype in INTEGERS:
                # Each value alone among ordinary ones, and filling a line.
                cells = [(str(2 * n), str(6 * n % LENGTH), value) for n, value in enumerate(values)]
                cells += [(str(2 * n + 1), ":", value) for n, value in enumerate(values)]
                yield view.draft(operator, name, len(cells) + 1, LENGTH, with_set(*view.cells(*cells)))
                continue
            x = with_set(*view.cells(*_float_cells(values)))
            yield view.draft(operator, name, 6, LENGTH, x)
            if is_lead(operator, dtype) and name in ("nan", "inf"):
                x = with_set(*view.cells(*_float_cells(values[::-1])))
                yield view.draft(operator, name, 37, BODY_AND_TAIL, x)
    if dtype in FLOATS and crosses_tiles(operator, dtype):
        yield from _short_special(views[0], operator, dtype)


def _short_special(view: View, operator: Operator, dtype: str) -> Iterator[Draft]:
    """A line shorter than a vector never enters the vector loop, and may have a kernel of its own."""
    for name in ("nan", "inf") if is_lead(operator, dtype) else ("nan",):
        values = special_values(dtype)[name]
        cells = view.cells(("1", "0", values[0]), ("2", "-1", values[-1]), ("3", ":", values[-1]))
        yield view.draft(operator, name, 4, 3, with_set(*cells))


def _masked(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    """Attention masks. A running maximum that starts on a masked element computes inf − inf."""
    if dtype in FLOATS:
        for view in views if is_lead(operator, dtype) else views[:1]:
            for name, mask in (("masked", -math.inf), ("masked-lowest", -float_format(dtype).largest)):
                cells = [(str(line), at, mask) for line, at in enumerate(("0", ":64", ":-1", "1:", "::2"), 1)]
                yield view.draft(operator, name, 6, 67, with_set(*view.cells(*cells)))
        for view in views if is_lead(operator, dtype) else ():
            # A shift that falls back to 0 beside the mask shows only where exp(x) itself vanishes.
            cells = [(str(line), at, -math.inf) for line, at in enumerate(("0", "-1", "::2"), 1)]
            x = drawn("normal", (-200, 2), overrides=view.cells(*cells))
            yield view.draft(operator, "masked-far", 4, LENGTH, x, grad=False)
    yield from masked_tiles(views, operator, dtype)


def _float_magnitudes(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    for name, sizes in magnitude_ranges(dtype).items():
        # Of long lines of any size, hardly one has squares in range.
        lines, length = (57, 3) if name == "any-size" else (9, LENGTH)
        for view in views if is_lead(operator, dtype) or name == "any-size" else views[:1]:
            yield view.draft(operator, name, lines, length, drawn("magnitudes", sizes))
    limits = float_format(dtype)
    # The fourth root of the range keeps squares in range, but not in the next narrower dtype.
    reach = limits.largest / 64 if dtype == "float16" else math.sqrt(math.sqrt(limits.largest)) / 16
    offset = 1 / math.sqrt(limits.roundoff) * 8
    for name, centre, spread in (
        ("all-tiny", 0, 1 / reach),
        ("all-small", 0, 1e-5 if dtype != "float16" else 1e-4),
        ("all-huge", 0, reach),
        ("offset", offset, 2),
        ("offset-negative", -offset, 2),
    ):
        for view in views if is_lead(operator, dtype) or name == "all-huge" else views[:1]:
            yield view.draft(operator, name, 4, LENGTH, drawn("normal", (centre, spread)))
    if dtype == "float16":
        # Partial sums leave the range, and the total comes back.
        yield views[0].draft(operator, "cancelling", 4, 8, drawn("cycle", (6e4, 5e4, -6e4, -4e4)))


def _close_integers(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    """Neighbours that a float cannot tell apart, or that straddle the sign bit of a narrower integer."""
    low, high = integer_range(dtype)
    centres = {f"near-2p{power}": 2**power for power in (24, 31, 53, 63) if 2**power + 9 < high}
    centres |= {"near-top": high - 9, **({"negative": -100} if low else {})}
    for turn, (name, centre) in enumerate(centres.items()):
        x = drawn("integers", (centre - 9, centre + 9))
        yield views[turn % len(views)].draft(operator, name, 17, LENGTH, x)


def _magnitudes(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    if dtype != "bool":
        yield from (_float_magnitudes if dtype in FLOATS else _close_integers)(views, operator, dtype)


def _kinks(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    ties = drawn("choice", (0, 1) if dtype == "bool" else ordinary_values(dtype))
    for view in views:
        yield view.draft(operator, "ties", 5, LENGTH, ties)
        if dtype == "bool":
            for fill in (0, 1):
                x = drawn("fill", fill, overrides=view.cells(("1", "0", 1 - fill), ("2", "-1", 1 - fill)))
                yield view.draft(operator, f"mostly-{fill}", 4, BODY_AND_TAIL, x)


def line_sweeps(*views: View) -> dict[str, Sweep]:
    """The sweeps over lengths and values. The first view should have contiguous lines."""
    sweeps = {
        "tails": _tails,
        "tiles": tiles,
        "long": _long,
        "special": _special,
        "masked": _masked,
        "magnitudes": _magnitudes,
        "kinks": _kinks,
    }
    return {name: partial(sweep, views) for name, sweep in sweeps.items()}
