"""attention as FlashAttention computes it, in splits of blocks of keys, and as eager PyTorch does."""

import numpy as np

from opconform_numpy import NumpyBackend

from .arithmetic import accumulate, finite_shift, rounded, rounding, tiles
from .attention_scores import BLOCK, Scores, by_head, packed

SPLIT = 256


def _split(scores, split):
    """The maximum, the denominator, the unnormalized output and whether any key is attended, over one split."""
    cast = rounding(scores.dtype, scores.variant == "attention-flash")
    top = np.full((*scores.q.shape[:3], 1), -np.inf, scores.q.dtype)
    total, accumulator, any_attended = 0, 0, False
    for block in tiles(split.stop, BLOCK, split.start):
        s, attended, _ = scores.of(block)
        previous, top = top, np.maximum(top, s.max(-1, keepdims=True, initial=-np.inf))
        shift = finite_shift(top)
        p, rescale = scores.exp(s - shift), scores.exp(previous - shift)
        total = total * rescale + p.sum(-1, keepdims=True)
        if scores.variant != "attention-no-rescale":
            accumulator = accumulator * rescale
        accumulator = accumulator + cast(p) @ scores.v[:, :, block]
        any_attended = any_attended | attended.any(-1, keepdims=True)
    return top, total, accumulator, any_attended


def _online(scores):
    """The output, the shift and the denominator. A query that attends to no key gets zeros."""
    splits = [_split(scores, split) for split in tiles(scores.keys, SPLIT)]
    tops, totals, accumulators, any_attended = map(np.stack, zip(*splits, strict=True))
    shift = finite_shift(tops.max(0))
    rescale = 1 if scores.variant == "attention-merge-without-maxima" else scores.exp(tops - shift)
    total = np.where(any_attended.any(0), accumulate(totals * rescale), 1)
    return accumulate(accumulators * rescale) / total, shift, total


def _online_backward(scores, dy):
    """Each block, with its probabilities, the gradient of the scores and the tanh of the soft cap."""
    flash = scores.variant == "attention-flash"
    y, shift, total = _online(scores)
    if flash:
        # FlashAttention saves only the rounded output and the log-sum-exp.
        y, shift, total = rounded(y, scores.dtype), shift + np.log(total), 1
    delta = (dy * y).sum(-1, keepdims=True)
    for block in tiles(scores.keys, BLOCK):
        s, _, tanh = scores.of(block)
        p = scores.exp(s - shift) / total
        yield block, p, p * (dy @ scores.v[:, :, block].mT - delta), tanh


def _eager_softmax(scores):
    s, attended, tanh = scores.of(slice(0, scores.keys))
    powers = np.exp(s - finite_shift(s.max(-1, keepdims=True, initial=-np.inf)))
    return powers / np.where(attended.any(-1, keepdims=True), powers.sum(-1, keepdims=True), 1), tanh


def _eager_backward(scores, dy):
    """As `_online_backward`, for one block of all keys. The softmax alone runs in float32."""
    p, tanh = _eager_softmax(scores)
    dp = scores.step(dy @ scores.v.mT)
    yield slice(0, scores.keys), p, scores.step(p * (dp - (dp * p).sum(-1, keepdims=True))), tanh


def forward(call, variant, *inputs):
    scores = Scores(call, variant, *inputs)
    y = scores.step(_eager_softmax(scores)[0]) @ scores.v if variant == "attention-eager" else _online(scores)[0]
    if variant == "attention-zeros-when-long" and scores.keys > 512:
        y = np.zeros_like(y)
    # A fused kernel never holds the whole matrix of scores, so that output takes the unfused path.
    unfused = NumpyBackend().forward(call)[3:] if len(call.outputs) > 3 else []
    return packed(y, inputs[0].ndim), *scores.present, *unfused


def backward(call, variant, dy, *inputs):
    scores, rank, eager = Scores(call, variant, *inputs), inputs[0].ndim, variant == "attention-eager"
    step, cast = scores.step, rounding(call.dtype, eager or variant == "attention-flash")
    dy, cap = by_head(dy, scores.q.shape[1]), call.attrs["softcap"]
    # Autograd scales the gradient of the scores. A fused kernel scales its accumulators at the end.
    early, late = (scores.late_scale, 1) if eager else (1, scores.late_scale)
    dq, dk, dv, d_bias = 0, [], [], []
    for block, p, ds, tanh in (_eager_backward if eager else _online_backward)(scores, dy):
        d_bias.append(ds)
        if cap:
            ds = step(step(step(ds * cap) * (1 - tanh * tanh)) / cap)
        ds = cast(ds * early)
        dq = dq + ds @ scores.k[:, :, block]
        dk.append(ds.mT @ scores.q * late)
        dv.append(cast(p).mT @ dy)
    dq = rounded(dq, call.dtype) * scores.scale if variant == "attention-scaled-query" else dq * late
    (d_past_key, dk), (d_past_value, dv) = (_by_key_head(scores, cast(np.concatenate(it, 2))) for it in (dk, dv))
    d_mask = None if scores.mask is None else np.concatenate(d_bias, -1)[..., : scores.mask.shape[-1]]
    return packed(dq, rank), packed(dk, rank), packed(dv, rank), d_mask, d_past_key, d_past_value


def _by_key_head(scores, gradient):
    """The gradients of the past and of the new keys or values, summed over the query heads that share them."""
    grouped = gradient.reshape(*scores.present[0].shape[:2], scores.group, *gradient.shape[2:])
    return np.split(grouped.sum(2), [scores.past], axis=2)
