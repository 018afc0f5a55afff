"""Attention."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from opconform.core.dtypes import float_format
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft
from opconform.ops.families.edges import in_layouts, is_lead
from opconform.ops.families.nn.attention_drafts import BATCH, attend, masked, padded
from opconform.ops.families.nn.attention_tiles import tiles
from opconform.ops.families.operands import changed, planted, scaled, shaped, sourced
from opconform.ops.families.tiles import (
    crosses_tiles,
)


def _shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield replace(attend("cross"), grad="each")
    yield attend("grouped", heads=(6, 2), sizes=(8, 5))
    yield attend("packed", heads=(4, 2), sizes=(8, 5), packed=True)
    yield attend("tails", (17, 35), (1, 1), (19, 19))
    yield attend("decoding", (1, 1), (4, 2), past=18, is_causal=1)
    if is_lead(operator, dtype):
        yield attend("square", (4, 4), (4, 4), (4, 4))
        yield attend("packed-square", (4, 4), (4, 4), (4, 4), packed=True)
        yield attend("one-key-head", heads=(3, 1))
        yield attend("single", (1, 1), (1, 1), (1, 1))
        yield attend("past", past=4, sizes=(8, 5))
        yield attend("packed-past", heads=(4, 2), past=4, packed=True)
        yield replace(attend("present-without-past"), outputs=3)
        yield replace(attend("packed-present-without-past", packed=True), outputs=3)
        yield attend("blocks", (67, 131), (1, 1), is_causal=1)


def _masks(operator: Operator, dtype: str) -> Iterator[Draft]:
    lead = is_lead(operator, dtype)
    for boolean in (False, True):
        for shape in ((3, 5), (2, 3, 5), (2, 1, 3, 5), (1, 2, 3, 5), (2, 2, 3, 5)) if lead else ((3, 5),):
            yield masked(attend("mask"), shape, boolean=boolean)
        if lead:
            yield masked(attend("mask-for-all-queries"), (2, 1, 1, 5), boolean=boolean)
            yield masked(attend("mask-vector"), (5,), boolean=boolean)
            yield masked(attend("mask-short"), (3, 4), boolean=boolean)
            yield masked(attend("mask-grouped", heads=(4, 2)), (2, 4, 3, 5), boolean=boolean)
            yield masked(attend("mask-causal", is_causal=1), boolean=boolean)
            yield masked(attend("mask-past", past=2), (3, 7), boolean=boolean)
    yield planted(masked(attend("hidden-row"), boolean=True), "attn_mask", False, "1")
    yield planted(masked(attend("hidden-keys")), "attn_mask", -math.inf, "0, 1:", "1, :4")
    yield planted(masked(attend("hidden-row")), "attn_mask", -math.inf, "1")
    # A finite mask, however low, still leaves a softmax.
    yield replace(
        planted(masked(attend("lowest")), "attn_mask", -float_format(dtype).largest / 2, "0, 1:", "1, :4"), grad=False
    )


def _positions(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield attend("causal", (5, 5), is_causal=1)
    yield padded(attend("padded"), 5, 2)
    if is_lead(operator, dtype):
        yield attend("causal-more-keys", is_causal=1)
        yield attend("causal-more-queries", (5, 3), is_causal=1)
        yield attend("causal-one-query", (1, 5), is_causal=1)
        yield attend("causal-one-query-past", (1, 3), past=2, is_causal=1)
        yield attend("causal-past", (3, 3), past=4, is_causal=1)
        yield padded(attend("padded-causal", is_causal=1), 5, 4)
        yield padded(attend("padded-causal-hidden-rows", is_causal=1), 1, 2)
        yield padded(attend("padded-to-nothing"), 0, 3)
        yield padded(masked(attend("padded-mask-short"), (3, 4)), 4, 2)
        for left, right in ((2, 1), (0, 0), (1, -1), (-1, 1)):
            yield attend("window", (6, 7), left_window_size=left, right_window_size=right)
        yield attend("window-past", past=4, left_window_size=2, is_causal=1)
        yield padded(attend("window-padded", left_window_size=1, right_window_size=0), 5, 4)


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield attend("scale", scale=0.1)
    yield attend("scale", scale=0.25)
    yield masked(attend("softcap", softcap=1.5, is_causal=1))
    for mode in range(4) if is_lead(operator, dtype) else (3,):
        shown = masked(attend("scores", softcap=1.5, qk_matmul_output_mode=mode))
        yield replace(shown, outputs=4, grad=False)
        if is_lead(operator, dtype):
            causal = attend("scores-causal", heads=(4, 2), past=2, is_causal=1, qk_matmul_output_mode=mode)
            yield replace(causal, outputs=4, grad=False)
    yield attend("precision", softmax_precision="float32")
    if is_lead(operator, dtype):
        yield attend("scale-zero", scale=0.0)
        yield attend("precision", softmax_precision="float64")
        yield attend("precision", softmax_precision="float16")


def _values(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from scaled(attend("values"), dtype, "v")
    yield sourced(attend("long", (2, 2053), (1, 1), (2, 2), scale=0.01), "uniform", (0.5, 1))
    for name in "qkv":
        yield planted(attend(f"nan-{name}", (3, 19)), name, math.nan, "0, 1, 1, 2")
    yield planted(attend("inf-v"), "v", math.inf, "0, 1, 1, 2")


def _few_keys(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Fewer scores than a vector holds never enter the vector loops, which may be all that passes a NaN on."""
    for keys in (1, 4) if crosses_tiles(operator, dtype) else ():
        for name, value in (("q", math.nan), ("k", math.nan), ("v", math.nan), ("v", math.inf)):
            yield planted(attend(f"few-keys-{keys}-{value}-{name}", (3, keys)), name, value, "0, 1, 0, 2")


def _degenerate_scales(operator: Operator, dtype: str) -> Iterator[Draft]:
    """A kernel that masks before it scales turns −infinity times a scale of 0 into NaN."""
    if crosses_tiles(operator, dtype):
        scaled_by = partial(attend, scale=0.0)
        yield scaled_by("scale-causal", (5, 5), is_causal=1)
        yield masked(scaled_by("scale-mask"), boolean=True)
        if is_lead(operator, dtype):
            yield planted(masked(scaled_by("scale-hidden-keys")), "attn_mask", -math.inf, "0, 1:", "1, :4")
            yield scaled_by("scale-causal", (19, 19), (4, 2), is_causal=1)
            yield scaled_by("scale-past", (3, 3), past=4, is_causal=1)
            yield scaled_by("scale-window", (6, 7), left_window_size=1, right_window_size=0)
            yield padded(scaled_by("scale-padded"), 5, 2)
            yield scaled_by("scale-softcap", softcap=1.5, is_causal=1)


def _extreme_scores(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Without the shift by the largest score, exponentials overflow or vanish. bfloat16 rounds such scores too much."""
    if size := {"float16": 3.0, "float32": 8.0, "float64": 20.0}.get(dtype):
        for name, sign in (("scores-high", 1), ("scores-low", -1)):
            draft = sourced(attend(name, sizes=(4, 4)), "normal", (size, 0.05), "q")
            yield sourced(draft, "normal", (size * sign, 0.05), "k")
    if dtype in ("float32", "float64"):
        # A large negative number in place of −infinity does not hide a key from scores that are lower still.
        low = sourced(attend("causal-scores-very-low", sizes=(4, 4), is_causal=1), "fill", 100.0, "q")
        yield replace(planted(low, "k", -100.0, ":, :, 0"), grad=False)


def _empty(operator: Operator, dtype: str) -> Iterator[Draft]:
    if is_lead(operator, dtype):
        yield shaped("empty-batch", q=(0, 2, 3, 8), k=(0, 2, 5, 8), v=(0, 2, 5, 8))
        yield attend("empty-queries", (0, 5))
        yield attend("empty-keys", (3, 0))
        yield attend("empty-past", past=0)
        yield attend("empty-heads", sizes=(0, 8), scale=1.0)
        yield changed(attend("empty-values"), "v", shape=(BATCH, 2, 5, 0))


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    return in_layouts(operator, dtype, attend(""))


ATTENTION = Family(
    "attention",
    {
        "shapes": _shapes,
        "tiles": tiles,
        "few-keys": _few_keys,
        "degenerate": _degenerate_scales,
        "masks": _masks,
        "positions": _positions,
        "attributes": _attributes,
        "values": _values,
        "scores": _extreme_scores,
        "empty": _empty,
        "layouts": _layouts,
    },
)
