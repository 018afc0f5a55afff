"""Attention."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from opconform.core.case import Source
from opconform.core.dtypes import Shape, float_format
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import in_layouts, is_lead
from opconform.ops.families.operands import changed, planted, scaled, shaped, sourced, spelt

_BATCH = 2


def _attend(
    name: str,
    lengths: Shape = (3, 5),
    heads: Shape = (2, 2),
    sizes: Shape = (8, 8),
    *,
    past: int | None = None,
    packed: bool = False,
    **attrs: Any,
) -> Draft:
    """`lengths` and `heads` are those of the queries and the keys, and `sizes` those of a key and a value."""
    rows = (heads[0], lengths[0], sizes[0]), (heads[1], lengths[1], sizes[0]), (heads[1], lengths[1], sizes[1])
    q, k, v = ((_BATCH, n, h * d) if packed else (_BATCH, h, n, d) for h, n, d in rows)
    past_key, past_value = (None if past is None else (_BATCH, heads[1], past, size) for size in sizes)
    if packed:
        attrs.update(q_num_heads=heads[0], kv_num_heads=heads[1])
    draft = shaped(name, attrs, q=q, k=k, v=v, past_key=past_key, past_value=past_value)
    return draft if past is None else replace(draft, outputs=3)


def _masked(draft: Draft, shape: Shape = (3, 5), *, boolean: bool = False) -> Draft:
    """Every query attends to some key."""
    pattern = Source("cycle", (True, True, False, True, True, False, False, True, False, True, True))
    mask = InputDraft(pattern, shape, "bool") if boolean else InputDraft(shape=shape)
    name = f"{draft.name}-{'bool' if boolean else 'float'}-{spelt(shape)}"
    return replace(draft, name=name, inputs={**draft.inputs, "attn_mask": mask})


def _padded(draft: Draft, *valid: int) -> Draft:
    return replace(draft, inputs={**draft.inputs, "nonpad_kv_seqlen": InputDraft(Source("values", valid), (_BATCH,))})


def _shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield replace(_attend("cross"), grad="each")
    yield _attend("grouped", heads=(6, 2), sizes=(8, 5))
    yield _attend("packed", heads=(4, 2), sizes=(8, 5), packed=True)
    yield _attend("tails", (17, 35), (1, 1), (19, 19))
    yield _attend("decoding", (1, 1), (4, 2), past=18, is_causal=1)
    if is_lead(operator, dtype):
        yield _attend("square", (4, 4), (4, 4), (4, 4))
        yield _attend("packed-square", (4, 4), (4, 4), (4, 4), packed=True)
        yield _attend("one-key-head", heads=(3, 1))
        yield _attend("single", (1, 1), (1, 1), (1, 1))
        yield _attend("past", past=4, sizes=(8, 5))
        yield _attend("packed-past", heads=(4, 2), past=4, packed=True)
        yield replace(_attend("present-without-past"), outputs=3)
        yield replace(_attend("packed-present-without-past", packed=True), outputs=3)
        yield _attend("blocks", (67, 131), (1, 1), is_causal=1)


def _masks(operator: Operator, dtype: str) -> Iterator[Draft]:
    lead = is_lead(operator, dtype)
    for boolean in (False, True):
        for shape in ((3, 5), (2, 3, 5), (2, 1, 3, 5), (1, 2, 3, 5), (2, 2, 3, 5)) if lead else ((3, 5),):
            yield _masked(_attend("mask"), shape, boolean=boolean)
        if lead:
            yield _masked(_attend("mask-for-all-queries"), (2, 1, 1, 5), boolean=boolean)
            yield _masked(_attend("mask-vector"), (5,), boolean=boolean)
            yield _masked(_attend("mask-short"), (3, 4), boolean=boolean)
            yield _masked(_attend("mask-grouped", heads=(4, 2)), (2, 4, 3, 5), boolean=boolean)
            yield _masked(_attend("mask-causal", is_causal=1), boolean=boolean)
            yield _masked(_attend("mask-past", past=2), (3, 7), boolean=boolean)
    yield planted(_masked(_attend("hidden-row"), boolean=True), "attn_mask", False, "1")
    yield planted(_masked(_attend("hidden-keys")), "attn_mask", -math.inf, "0, 1:", "1, :4")
    yield planted(_masked(_attend("hidden-row")), "attn_mask", -math.inf, "1")
    # A finite mask, however low, still leaves a softmax.
    yield replace(
        planted(_masked(_attend("lowest")), "attn_mask", -float_format(dtype).largest / 2, "0, 1:", "1, :4"), grad=False
    )


def _positions(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _attend("causal", (5, 5), is_causal=1)
    yield _padded(_attend("padded"), 5, 2)
    if is_lead(operator, dtype):
        yield _attend("causal-more-keys", is_causal=1)
        yield _attend("causal-more-queries", (5, 3), is_causal=1)
        yield _attend("causal-one-query", (1, 5), is_causal=1)
        yield _attend("causal-one-query-past", (1, 3), past=2, is_causal=1)
        yield _attend("causal-past", (3, 3), past=4, is_causal=1)
        yield _padded(_attend("padded-causal", is_causal=1), 5, 4)
        yield _padded(_attend("padded-causal-hidden-rows", is_causal=1), 1, 2)
        yield _padded(_attend("padded-to-nothing"), 0, 3)
        yield _padded(_masked(_attend("padded-mask-short"), (3, 4)), 4, 2)
        for left, right in ((2, 1), (0, 0), (1, -1), (-1, 1)):
            yield _attend("window", (6, 7), left_window_size=left, right_window_size=right)
        yield _attend("window-past", past=4, left_window_size=2, is_causal=1)
        yield _padded(_attend("window-padded", left_window_size=1, right_window_size=0), 5, 4)


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _attend("scale", scale=0.1)
    yield _attend("scale", scale=0.25)
    yield _masked(_attend("softcap", softcap=1.5, is_causal=1))
    for mode in range(4) if is_lead(operator, dtype) else (3,):
        shown = _masked(_attend("scores", softcap=1.5, qk_matmul_output_mode=mode))
        yield replace(shown, outputs=4, grad=False)
        if is_lead(operator, dtype):
            causal = _attend("scores-causal", heads=(4, 2), past=2, is_causal=1, qk_matmul_output_mode=mode)
            yield replace(causal, outputs=4, grad=False)
    yield _attend("precision", softmax_precision="float32")
    if is_lead(operator, dtype):
        yield _attend("scale-zero", scale=0.0)
        yield _attend("precision", softmax_precision="float64")
        yield _attend("precision", softmax_precision="float16")


def _values(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield from scaled(_attend("values"), dtype, "v")
    yield sourced(_attend("long", (2, 2053), (1, 1), (2, 2), scale=0.01), "uniform", (0.5, 1))
    for name in "qkv":
        yield planted(_attend(f"nan-{name}", (3, 19)), name, math.nan, "0, 1, 1, 2")
    yield planted(_attend("inf-v"), "v", math.inf, "0, 1, 1, 2")


def _extreme_scores(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Without the shift by the largest score, exponentials overflow or vanish. bfloat16 rounds such scores too much."""
    if size := {"float16": 3.0, "float32": 8.0, "float64": 20.0}.get(dtype):
        for name, sign in (("scores-high", 1), ("scores-low", -1)):
            draft = sourced(_attend(name, sizes=(4, 4)), "normal", (size, 0.05), "q")
            yield sourced(draft, "normal", (size * sign, 0.05), "k")
    if dtype in ("float32", "float64"):
        # A large negative number in place of −infinity does not hide a key from scores that are lower still.
        low = sourced(_attend("causal-scores-very-low", sizes=(4, 4), is_causal=1), "fill", 100.0, "q")
        yield replace(planted(low, "k", -100.0, ":, :, 0"), grad=False)


def _empty(operator: Operator, dtype: str) -> Iterator[Draft]:
    if is_lead(operator, dtype):
        yield shaped("empty-batch", q=(0, 2, 3, 8), k=(0, 2, 5, 8), v=(0, 2, 5, 8))
        yield _attend("empty-queries", (0, 5))
        yield _attend("empty-keys", (3, 0))
        yield _attend("empty-past", past=0)
        yield _attend("empty-heads", sizes=(0, 8), scale=1.0)
        yield changed(_attend("empty-values"), "v", shape=(_BATCH, 2, 5, 0))


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    return in_layouts(operator, dtype, _attend(""))


ATTENTION = Family(
    "attention",
    {
        "shapes": _shapes,
        "masks": _masks,
        "positions": _positions,
        "attributes": _attributes,
        "values": _values,
        "scores": _extreme_scores,
        "empty": _empty,
        "layouts": _layouts,
    },
)
