"""Attention across tiles of queries, keys, heads and head sizes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from opconform.core.dtypes import Shape
from opconform.ops.definition import Operator
from opconform.ops.draft import Draft
from opconform.ops.families.edges import LONG
from opconform.ops.families.nn.attention_drafts import attend, masked, padded
from opconform.ops.families.operands import planted, sourced
from opconform.ops.families.tiles import (
    LONGEST,
    SIXTEEN_BITS,
    TERMS,
    TILE_LENGTHS,
    TILES,
    WIDE_TILES,
    across_tiles,
    each_axis,
    far_offsets,
    in_tiles,
    uneven,
)

# Where queries and keys are both long, the scores grow with the square.
_SQUARE_LENGTHS = TILE_LENGTHS[:5]
_FEW = 5


def _one(name: str, queries: int, keys: int, heads: Shape = (1, 1), sizes: Shape = (8, 8), **attrs: Any) -> Draft:
    """One sample, whose values have a size of their own in each tile of keys."""
    return uneven(attend(name, (queries, keys), heads, sizes, **{"batch": 1, **attrs}), v={-2: 32})


def _with_mask(name: str, queries: int, keys: int, *, boolean: bool, **attrs: Any) -> Draft:
    return masked(_one(name, queries, keys, **attrs), (queries, keys + attrs.get("past", 0)), boolean=boolean)


def _sloping(name: str, keys: int, first: float, last: float) -> Draft:
    """The scores go from about `first` to about `last`, in eight steps."""
    draft = planted(_one(name, _FEW, keys, sizes=(16, 16)), "q", 4.0, "..., 0")
    for step in range(8):
        draft = planted(draft, "k", first + (last - first) * step / 7, f"..., {keys * step // 8}:, 0")
    return draft


def _leading_masked(keys: int, tiles: Shape, *, boolean: bool) -> Draft:
    """Each query attends to nothing in the first tile of one size."""
    draft = _with_mask("leading", len(tiles), keys, boolean=boolean, sizes=(8, 8) if keys < LONG else (2, 2))
    places = (f"{query}, :{tile}" for query, tile in enumerate(tiles))
    return replace(planted(draft, "attn_mask", False if boolean else -math.inf, *places), grad=keys < LONG)


def _keys(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from across_tiles(operator, dtype, lambda n: _one("keys", _FEW, n))
    yield from across_tiles(
        operator,
        dtype,
        lambda n: _with_mask("keys", _FEW, n, boolean=True),
        lambda n: _with_mask("keys", _FEW, n, boolean=False),
        lambda n: _sloping("keys-rising", n, 0, 7),
        lambda n: _sloping("keys-falling", n, 7, 0),
        lambda n: _sloping("keys-negative", n, -8, -8),
        lambda n: _one("keys-grouped", 3, n, (4, 2), packed=True),
        lambda n: _one("keys-softcap", _FEW, n, softcap=1.5),
        lambda n: padded(_one("keys-padded", 3, n, batch=3), n - 1, n // 2 + 1, 5),
        lambda n: padded(_one("keys-padded-causal", _FEW, n, batch=2, is_causal=1), n, n // 2 + 1),
    )
    yield from across_tiles(
        operator,
        dtype,
        lambda n: _one("past-decoding", 1, 1, (4, 2), past=n, is_causal=1),
        lambda n: _one("past-causal", _FEW, _FEW, past=n - 4, is_causal=1),
        lambda n: _one("past-window", _FEW, _FEW, past=n, is_causal=1, left_window_size=n // 3),
        lambda n: _with_mask("past", _FEW, _FEW, boolean=True, past=n),
    )
    for keys, tiles in ((LONGEST, TILES), (LONG, WIDE_TILES[1:])):
        yield from in_tiles(operator, dtype, *(_leading_masked(keys, tiles, boolean=it) for it in (True, False)))


def _queries(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from across_tiles(
        operator,
        dtype,
        lambda n: _one("queries", n, _FEW),
        lambda n: _with_mask("queries", n, _FEW, boolean=True),
        lambda n: _with_mask("queries", n, _FEW, boolean=False),
        lambda n: _one("queries-causal-grouped", n, _FEW, (2, 1), is_causal=1),
    )
    yield from across_tiles(operator, dtype, lambda n: _one("causal", n, n, is_causal=1), lengths=_SQUARE_LENGTHS)
    yield from across_tiles(
        operator,
        dtype,
        lambda n: _one("window", n, n, left_window_size=n // 4, right_window_size=n // 8),
        lambda n: _one("window-causal", n, n, left_window_size=5, is_causal=1),
        lambda n: _with_mask("causal", n, n, boolean=False, is_causal=1),
        lambda n: _one("causal-after-past", n, n, past=37, is_causal=1),
        lambda n: padded(_one("causal-padded", n, n + 37, batch=2, is_causal=1), n + 37, n + 5),
        lengths=_SQUARE_LENGTHS[:-1],
    )


def _heads(operator: Operator, dtype: str) -> Iterator[Draft]:
    # Fused kernels exist for a few head sizes, and pad the others or leave them to an unfused path.
    for size in (64, 128, 256):
        yield from in_tiles(operator, dtype, _one("head", 35, 72, sizes=(size, size)))
    yield from each_axis(
        operator,
        dtype,
        lambda n: _one("head-size", 3, 5, sizes=(n, n)),
        lambda n: _one("batch", 2, 3, sizes=(4, 4), batch=n),
    )
    yield from across_tiles(
        operator,
        dtype,
        lambda n: _one("heads", 2, 3, (n, n), (4, 4)),
        lambda n: _one("heads-one-key-head", 2, 3, (n, 1), (4, 4)),
    )
    grouped = _one("heads-grouped", 1, 3, (264, 66), (4, 4), packed=True)
    yield from in_tiles(operator, dtype, grouped, _one("value-size", 3, 5, sizes=(8, 264)))


def tiles(operator: Operator, dtype: str) -> Iterator[Draft]:
    for axis in (_keys, _queries, _heads):
        yield from axis(operator, dtype)
    offsets = _one("offsets", 67, 67, (8, 8), (64, 64), batch=2)
    past = _one("offsets-past", 1, 1, (4, 4), (64, 64), past=264)
    yield from far_offsets(operator, dtype, masked(offsets, (2, 8, 67, 67), boolean=True), past)
    if dtype in SIXTEEN_BITS:
        flat = sourced(_one("long-keys", 5, TERMS), "uniform", (-0.5, 0.5), "q")
        yield from in_tiles(
            operator, dtype, sourced(flat, "uniform", (0.5, 1), "v"), _one("long-queries", TERMS // 2, 5)
        )
