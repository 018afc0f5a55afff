"""Scaled dot-product attention."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from opconform.bounds import cancelling, plain, shifted, uncertain, uncertain_gradient
from opconform.core.case import Source
from opconform.core.dtypes import FLOATS, Array, Shape, float_format
from opconform.ops.attributes import DTypeName
from opconform.ops.decorator import operator
from opconform.ops.definition import Cost, Input, Output, Setting, Split, Tensor
from opconform.ops.families.nn.attention import ATTENTION

# With fewer, the passes over the keys and values would outweigh those over the scores.
_QUERIES_IN_A_BLOCK = 256


def _four_axes(name: str, setting: Setting) -> Shape:
    """The lengths of q, k or v: batch, heads, sequence and head size."""
    shape, attribute = setting.shapes[name], "q_num_heads" if name == "q" else "kv_num_heads"
    heads = setting.attrs[attribute]
    if len(shape) == 4 and heads in (None, shape[1]):
        return shape
    if len(shape) == 3 and (heads or 0) > 0 and shape[2] % heads == 0:
        return shape[0], heads, shape[1], shape[2] // heads
    raise ValueError(f"{name} of shape {list(shape)} does not fit {attribute}={heads}")


def _valid(setting: Setting) -> None:
    shapes, attrs = setting.shapes, setting.attrs
    q, k, v = (_four_axes(name, setting) for name in "qkv")
    same_rank = len({len(shapes[name]) for name in "qkv"}) == 1
    if not same_rank or k[:3] != v[:3] or (q[0], q[3]) != (k[0], k[3]) or not k[1] or q[1] % k[1]:
        raise ValueError(f"q, k and v of shapes {', '.join(str(list(shapes[name])) for name in 'qkv')} do not fit")
    past = 0
    if "past_key" in shapes or "past_value" in shapes:
        past = math.prod(shapes.get("past_key", ())[2:3])
        wanted = (*k[:2], past, k[3]), (*v[:2], past, v[3])
        if (shapes.get("past_key"), shapes.get("past_value")) != wanted or "nonpad_kv_seqlen" in shapes:
            raise ValueError("past_key and past_value come together, shaped like k and v, without nonpad_kv_seqlen")
    if shapes.get("nonpad_kv_seqlen", q[:1]) != q[:1]:
        raise ValueError("nonpad_kv_seqlen must have one entry for each sample")
    if (mask := shapes.get("attn_mask")) is not None:
        leading = zip(mask[-2::-1], q[2::-1], strict=False)
        if not 1 <= len(mask) <= 4 or mask[-1] > past + k[2] or any(n not in (1, wanted) for n, wanted in leading):
            raise ValueError(f"attn_mask of shape {list(mask)} cannot be broadcast to {[*q[:3], past + k[2]]}")
    if min(attrs["left_window_size"], attrs["right_window_size"]) < -1:
        raise ValueError("a window size must be at least -1")
    if (attrs["scale"] or 0) < 0:
        raise ValueError("scale cannot be negative, since q and k are each scaled by its square root")
    if attrs["softmax_precision"] not in (None, *FLOATS):
        raise ValueError(f"softmax_precision must be a floating-point dtype, not {attrs['softmax_precision']}")


def _by_head(x: Tensor, name: str, setting: Setting, past: Tensor | None = None) -> Tensor:
    _, heads, _, size = _four_axes(name, setting)
    split = x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, size).transpose(0, 2, 1, 3)
    return split if past is None else np.concatenate([past, split], axis=2)


def _for_each_query_head(x: Tensor, heads: int) -> Tensor:
    return x if x.shape[1] == heads else np.repeat(x, heads // x.shape[1], axis=1)


def _bias(keys: int, mask: Tensor | None, valid: Array | None, setting: Setting) -> Tensor:
    """What is added to the scores: −infinity where a query does not attend to a key."""
    attrs, queries = setting.attrs, _four_axes("q", setting)[2]
    limit = keys if valid is None else valid.reshape(-1, 1, 1, 1)
    offset = keys - _four_axes("k", setting)[2] if valid is None else limit - queries
    key, own = (
        np.arange(keys),
        np.arange(queries)[setting.block["q"][-2] if setting.block else slice(None), None] + offset,
    )
    visible = np.atleast_2d(key < limit)
    if (right := 0 if attrs["is_causal"] else attrs["right_window_size"]) >= 0:
        visible = visible & (key <= own + right)
    if attrs["left_window_size"] >= 0:
        visible = visible & (key >= own - attrs["left_window_size"])
    if mask is None:
        return np.where(visible, 0.0, -np.inf)
    added = np.where(mask, 0.0, -np.inf) if mask.dtype == bool else mask
    added = np.pad(added, [(0, 0)] * (mask.ndim - 1) + [(0, keys - mask.shape[-1])], constant_values=-np.inf)
    return np.where(visible, added, -np.inf)


def _factor(queries: Tensor, scale: float | None) -> Tensor:
    """The scale. The standard's own function works out its square root in float32, whatever the dtype."""
    factor = 1 / math.sqrt(max(queries.shape[3], 1)) if scale is None else scale
    is_exact = float(np.sqrt(np.float32(factor))) ** 2 == factor
    doubt = 0.0 if is_exact else 4 * float_format("float32").roundoff * factor
    return uncertain(np.full_like(queries, factor, shape=()), by=doubt)


def _in_precision(x: Tensor, dtype: str | None, unit: Array | float = 1.0) -> Tensor:
    """x, after x / unit was cast to the dtype."""
    if dtype is None:
        return x
    limits, size = float_format(dtype), np.nan_to_num(np.abs(plain(x)), posinf=0.0)
    error = 2 * size * limits.roundoff + limits.smallest_subnormal * unit
    return uncertain(x, by=np.where(size > limits.largest, np.inf, error))


def _softmax(scores: Tensor, attended: Array, setting: Setting) -> tuple[Tensor, Tensor]:
    """Its numerators and denominators, over the keys attended. A query with none gets zeros."""
    some, precision = attended.any(axis=-1, keepdims=True), setting.attrs["softmax_precision"]
    scores = _in_precision(scores, precision)
    if attended.all():
        powers = np.exp(shifted(scores, np.max(plain(scores), axis=-1, keepdims=True, initial=-np.inf)))
    else:
        top = np.max(plain(scores), axis=-1, keepdims=True, initial=-np.inf, where=attended)
        powers = np.where(attended, np.exp(np.where(attended, shifted(scores, top), 0.0)), 0.0)
    total = np.where(some, np.sum(powers, axis=-1, keepdims=True), 1.0)
    unit = np.nan_to_num(plain(total))
    if setting.dtype == "float16":
        # Of many probabilities, most are subnormal.
        powers = uncertain(powers, by=attended * (unit * float_format("float16").smallest_subnormal / 2))
    return _in_precision(powers, precision, unit), _in_precision(total, precision)


def _unsettled(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None,
    past_key: Array | None,
    past_value: Array | None,
    valid: Array | None,
    *,
    setting: Setting,
) -> tuple[Array | None, ...]:
    """A kernel may skip what is masked or multiply it by zero, which matters if it is not finite.

    And a mask with one column may be broadcast or padded: the standard says both.
    """
    queries = _by_head(q, "q", setting)
    keys, values = _by_head(k, "k", setting, past_key), _by_head(v, "v", setting, past_value)
    one_column = mask is not None and mask.shape[-1] == 1 < keys.shape[2]
    if not one_column and all(np.isfinite(x).all() for x in (queries, keys, values)):
        return (None,) * 4
    masked = np.isneginf(_bias(keys.shape[2], mask, valid, setting))
    wild_keys = ~(np.isfinite(keys).all(axis=3) & np.isfinite(values).all(axis=3))
    wild_queries = ~np.isfinite(queries).all(axis=3, keepdims=True)
    wild = _for_each_query_head(wild_keys, queries.shape[1])[:, :, None] | wild_queries
    rows = (wild & masked).any(axis=3, keepdims=True) | one_column
    return _merged(np.broadcast_to(rows, (*queries.shape[:3], values.shape[3])), q.ndim), None, None, rows


def _merged(x: Tensor, rank: int) -> Tensor:
    batch, heads, length, size = x.shape
    return x if rank == 4 else x.transpose(0, 2, 1, 3).reshape(batch, length, heads * size)


def _valid_lengths(setting: Setting) -> Source:
    covered = setting.shapes["attn_mask"][-1] if "attn_mask" in setting.shapes else setting.shapes["k"][-2]
    return Source("integers", (0, covered))


def _cost(setting: Setting) -> Cost:
    q, v = _four_axes("q", setting), _four_axes("v", setting)
    scores = math.prod(q[:3]) * (v[2] + sum(setting.shapes.get("past_key", ())[2:3]))
    return Cost(scores, scores * (q[3] + v[3]))


def _splits(setting: Setting) -> list[Split]:
    """Samples, heads where they have an axis, and queries."""
    shapes, q = setting.shapes, setting.shapes["q"]
    mask = shapes.get("attn_mask", ())

    def of_mask(axis: int) -> dict[str, int]:
        return {"attn_mask": axis} if len(mask) >= -axis and mask[axis] > 1 else {}

    others = [name for name in shapes if name != "attn_mask"]
    splits = [Split(q[0], dict.fromkeys(others, 0) | of_mask(-4), [0])]
    if len(q) == 4:
        with_heads = [name for name in others if name != "nonpad_kv_seqlen"]
        splits.append(Split(shapes["k"][1], dict.fromkeys(with_heads, 1) | of_mask(-3), [1]))
    return [*splits, Split(q[-2], {"q": -2} | of_mask(-2), [-2, None, None, -2], least=_QUERIES_IN_A_BLOCK)]


@operator(
    inputs={
        "v": Input(dtypes=FLOATS),
        "attn_mask": Input(dtypes=("bool",), shape=lambda shapes, attrs: (shapes["q"][-2], shapes["k"][-2])),
        "past_value": Input(dtypes=FLOATS),
        "nonpad_kv_seqlen": Input(dtype="int64", shape=lambda shapes, attrs: shapes["q"][:1], domain=_valid_lengths),
    },
    outputs=(
        "y",
        Output("present_key", optional=True, differentiable=False),
        Output("present_value", lambda setting: setting.dtypes["v"], optional=True, differentiable=False),
        Output("qk_matmul_output", optional=True, differentiable=False),
    ),
    family=replace(ATTENTION, splits=_splits, cost=_cost, masked=["attn_mask"]),
    validate=_valid,
    silent=_unsettled,
)
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    attn_mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    nonpad_kv_seqlen: Tensor | None = None,
    *,
    is_causal: Literal[0, 1] = 0,
    q_num_heads: int | None = None,
    kv_num_heads: int | None = None,
    scale: float | None = None,
    softcap: float = 0.0,
    softmax_precision: DTypeName | None = None,
    qk_matmul_output_mode: Literal[0, 1, 2, 3] = 0,
    left_window_size: int = -1,
    right_window_size: int = -1,
    setting: Setting,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """softmax(scale × q × kᵀ + bias) × v for each head, with masks, grouped queries and a cache of keys and values."""
    queries = _by_head(q, "q", setting)
    keys, values = _by_head(k, "k", setting, past_key), _by_head(v, "v", setting, past_value)
    factor = _factor(queries, scale)
    scaled, each_key = queries * factor, _for_each_query_head(keys, queries.shape[1])
    scores = scaled @ np.swapaxes(each_key, 2, 3)
    if setting.dtype == "float16" and plain(factor):
        # Eager code scales this gradient before its products, and many of the results are subnormal.
        scores = uncertain_gradient(scores, by=float_format("float16").smallest_subnormal / 2 / float(plain(factor)))
    capped = softcap * np.tanh(scores / softcap) if softcap else scores
    bias = _bias(keys.shape[2], attn_mask, nonpad_kv_seqlen, setting)
    attended = ~np.isneginf(plain(bias))
    biased = capped if attn_mask is None or attn_mask.dtype == bool else capped + np.where(attended, bias, 0.0)
    powers, total = _softmax(biased, attended, setting)
    # Dividing last shows that the denominator's error is shared by the whole row.
    y = powers @ _for_each_query_head(values, queries.shape[1]) / total
    # A fused backward kernel subtracts one rounded Σ dy·y from all of a row's scores, which reaches q by the mean key.
    y = cancelling(y, lambda: np.sum(scaled * (plain(powers) @ plain(each_key) / plain(total)), axis=3, keepdims=True))
    if qk_matmul_output_mode < 2:
        shown = capped if qk_matmul_output_mode else scores
    else:
        shown = np.where(attended, biased, -np.inf) if qk_matmul_output_mode == 2 else powers / total
    return _merged(y, q.ndim), keys, values, shown
