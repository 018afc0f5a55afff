"""Drafts of attention, from its lengths and masks."""

from dataclasses import replace
from typing import Any

from opconform.core.case import Source
from opconform.core.dtypes import Shape
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.operands import shaped, spelt

BATCH = 2


def attend(
    name: str,
    lengths: Shape = (3, 5),
    heads: Shape = (2, 2),
    sizes: Shape = (8, 8),
    *,
    batch: int = BATCH,
    past: int | None = None,
    packed: bool = False,
    **attrs: Any,
) -> Draft:
    """`lengths` and `heads` are those of the queries and the keys, and `sizes` those of a key and a value."""
    rows = (heads[0], lengths[0], sizes[0]), (heads[1], lengths[1], sizes[0]), (heads[1], lengths[1], sizes[1])
    q, k, v = ((batch, n, h * d) if packed else (batch, h, n, d) for h, n, d in rows)
    past_key, past_value = (None if past is None else (batch, heads[1], past, size) for size in sizes)
    if packed:
        attrs.update(q_num_heads=heads[0], kv_num_heads=heads[1])
    draft = shaped(name, attrs, q=q, k=k, v=v, past_key=past_key, past_value=past_value)
    return draft if past is None else replace(draft, outputs=3)


def masked(draft: Draft, shape: Shape = (3, 5), *, boolean: bool = False) -> Draft:
    """Every query attends to some key."""
    pattern = Source("cycle", (True, True, False, True, True, False, False, True, False, True, True))
    mask = InputDraft(pattern, shape, "bool") if boolean else InputDraft(shape=shape)
    name = f"{draft.name}-{'bool' if boolean else 'float'}-{spelt(shape)}"
    return replace(draft, name=name, inputs={**draft.inputs, "attn_mask": mask})


def padded(draft: Draft, *valid: int) -> Draft:
    return replace(
        draft, inputs={**draft.inputs, "nonpad_kv_seqlen": InputDraft(Source("values", valid), (len(valid),))}
    )
