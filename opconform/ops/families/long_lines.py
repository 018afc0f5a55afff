"""Lines that cross tiles, and data on which a lost tile or a narrow accumulator shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from opconform.core.dtypes import FLOATS
from opconform.ops.definition import Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import LONG, data_inputs, drawn, is_lead, with_set
from opconform.ops.families.tiles import (
    LONGEST,
    PAST_16_BITS,
    SIXTEEN_BITS,
    TERMS,
    TILES,
    WIDE_TILES,
    across_tiles,
    far_offsets,
    in_tiles,
)
from opconform.ops.families.views import Cell, View


def _is_free(operator: Operator, dtype: str) -> bool:
    """Whether the input may hold any real numbers. Outside its domain, a long product would overflow."""
    return dtype in FLOATS and operator.input(data_inputs(operator)[0]).domain is None


def _uneven(view: View, operator: Operator, dtype: str, name: str, lines: int, length: int) -> Draft:
    x = InputDraft(scales=view.scales(lines=1, places=32) if _is_free(operator, dtype) else ())
    return view.draft(operator, name, lines, length, x)


def _peaks() -> list[Cell]:
    """A line for each tile, with its extremes just past it. Then ever higher peaks, and outliers at the very end."""
    cells: list[Cell] = []
    for line, tile in enumerate(TILES):
        cells += [(str(line), str(tile), 8.0), (str(line), str(tile + 1), -8.0), ("-3", str(tile), 3.0 + line)]
    return [*cells, ("-2", "-1", 40.0), ("-1", "-1", -40.0)]


def tiles(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    first, last = (partial(_uneven, view, operator, dtype) for view in (views[0], views[-1]))
    yield from across_tiles(operator, dtype, partial(first, "length", 5))
    yield from across_tiles(operator, dtype, lambda lines: last("lines", lines, 7))
    yield from far_offsets(operator, dtype, first("offsets", *PAST_16_BITS))
    if len(views) > 1:
        yield from in_tiles(operator, dtype, last("strided-length", 5, LONGEST))
        if is_lead(operator, dtype):
            yield from in_tiles(
                operator, dtype, first("rows", LONGEST, 7), replace(last("strided-offsets", 264, 259), grad=False)
            )
    for attrs in operator.vary[1:]:
        for view in views if is_lead(operator, dtype) else views[:1]:
            draft = _uneven(view, operator, dtype, "attrs", 5, LONGEST)
            yield from in_tiles(operator, dtype, replace(draft, attrs={**draft.attrs, **attrs, **view.attrs}))
    if _is_free(operator, dtype):
        peaks = views[0].draft(operator, "peaks", len(TILES) + 3, LONGEST, with_set(*views[0].cells(*_peaks())))
        # The rest of the last tile, if it is loaded as 0, beats all of these.
        negative = views[0].draft(operator, "negative", 3, 1027, drawn("uniform", (-7, -5)))
        yield from in_tiles(operator, dtype, peaks, negative)


def long_sums(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    """Enough lines to tell a narrow accumulator from chance. The sums of these squares stay within float16."""
    if dtype in SIXTEEN_BITS:
        for view, length, span in ((views[0], TERMS, (0.05, 0.5)), (views[-1], TERMS // 2, (-0.5, 0.5))):
            x = drawn("uniform", span, scales=view.scales(lines=1)) if _is_free(operator, dtype) else None
            yield view.draft(operator, "long", 12, length, x, grad=length < TERMS and dtype == "bfloat16")


def masked_tiles(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    """Whole tiles of −inf, before the first element that counts or after the last."""
    if dtype in FLOATS:
        places = [*(f":{tile}" for tile in TILES), "32:", "64:1024"]
        for view, length, masks in (
            (views[-1], LONGEST, places),
            (views[0], LONGEST, places),
            (views[0], LONG, [f":{tile}" for tile in WIDE_TILES[1:]]),
        )[0 if len(views) > 1 and is_lead(operator, dtype) else 1 :]:
            x = with_set(*view.cells(*((str(line), at, -math.inf) for line, at in enumerate(masks))))
            yield from in_tiles(
                operator,
                dtype,
                view.draft(operator, "masked", len(masks), length, x, grad=bool(operator.family.masked)),
            )
