"""Rotary position embedding."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from opconform.core.dtypes import Shape
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft
from opconform.ops.families.edges import LONG, in_layouts, is_lead
from opconform.ops.families.operands import NON_FINITE, planted, scaled, shaped, sourced
from opconform.ops.families.tiles import (
    across_tiles,
    far_offsets,
)


def _rotate(name: str, shape: Shape = (2, 3, 5, 8), *, table: int = 0, packed: bool = False, **attrs: int) -> Draft:
    """`shape` is batch, heads, sequence and head size. A `table` of so many positions is looked up by position_ids."""
    batch, heads, length, size = shape
    pairs = attrs.get("rotary_embedding_dim", size) // 2
    cache = (table, pairs) if table else (batch, length, pairs)
    return shaped(
        name + ("-table" if table else ""),
        {**attrs, "num_heads": heads} if packed else attrs,
        x=(batch, length, heads * size) if packed else shape,
        cos_cache=cache,
        sin_cache=cache,
        position_ids=(batch, length) if table else None,
    )


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for interleaved, packed, table in itertools.product((0, 1), (False, True), (0, 9)):
        if is_lead(operator, dtype) or packed == bool(table):
            yield _rotate("whole", table=table, packed=packed, interleaved=interleaved)
            yield _rotate("partial", table=table, packed=packed, interleaved=interleaved, rotary_embedding_dim=6)
    yield replace(_rotate("cube", (4, 4, 4, 4), table=4), grad="each")
    yield _rotate("decoding", (3, 2, 1, 8), table=70)
    yield _rotate("one-token", (1, 2, 1, 8), table=70)
    yield _rotate("few-positions", table=2)


def _tails(operator: Operator, dtype: str) -> Iterator[Draft]:
    for size, interleaved in itertools.product((2, 16, 18, 30, 64, 134) if is_lead(operator, dtype) else (38,), (0, 1)):
        yield _rotate("tail", (1, 2, 3, size), interleaved=interleaved)


def _tiles(operator: Operator, dtype: str) -> Iterator[Draft]:
    for variants in (
        (
            lambda n: _rotate("sequence", (1, 2, n, 4)),
            lambda n: _rotate("sequence", (2, 1, n, 4), table=2 * n, packed=True, interleaved=1),
        ),
        (
            lambda n: _rotate("pairs", (1, 2, 2, 2 * n)),
            lambda n: _rotate("pairs", (1, 2, 2, 2 * n + 6), table=3, interleaved=1, rotary_embedding_dim=2 * n),
        ),
        (lambda n: _rotate("heads", (1, n, 3, 4)), lambda n: _rotate("heads", (1, n, 3, 4), table=9, packed=True)),
        (lambda n: _rotate("batch", (n, 1, 2, 4), table=9),),
    ):
        yield from across_tiles(operator, dtype, *variants)
    # Positions that float16, bfloat16 or a 16-bit integer cannot hold.
    far = sourced(
        _rotate("positions", (1, 2, 6, 2), table=LONG),
        "cycle",
        (257, 2049, 4099, 2**15 + 1, 2**16 + 1, LONG - 1),
        "position_ids",
    )
    yield from far_offsets(operator, dtype, far, _rotate("offsets", (2, 4, 33, 256), table=515))


def _values(operator: Operator, dtype: str) -> Iterator[Draft]:
    """A special value reaches its own pair, and nothing else where it is not rotated."""
    for (name, value), interleaved in itertools.product(NON_FINITE.items(), (0, 1)):
        draft = _rotate(name, (1, 2, 3, 42), interleaved=interleaved, rotary_embedding_dim=38)
        yield planted(draft, "x", value, "0, 0, 0, 1", "0, 0, 1, 37", "0, 1, 2, -1")
        if is_lead(operator, dtype):
            yield planted(_rotate(name, (1, 2, 3, 4), interleaved=interleaved), "x", value, "0, 0, 0, 1")
    yield from scaled(_rotate("all"), dtype, "x")


def _empty(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _rotate("empty-batch", (0, 3, 5, 8), table=9)
    yield _rotate("empty-sequence", (2, 3, 0, 8))
    yield _rotate("empty-sequence", (2, 3, 0, 8), packed=True, table=9)


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    return in_layouts(operator, dtype, _rotate("", table=9))


ROTARY = Family(
    "rotary embedding",
    {
        "attributes": _attributes,
        "tails": _tails,
        "tiles": _tiles,
        "values": _values,
        "empty": _empty,
        "layouts": _layouts,
    },
)
