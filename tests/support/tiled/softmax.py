"""softmax and log_softmax, from a running maximum and a running denominator."""

import numpy as np

from .arithmetic import LOG2_E, finite_shift, rounded, rounding, tiled_sum, tiles, unchanged

BLOCK = 256
WIDE_BLOCK = 1024


def online_statistics(x, block, *, exp=np.exp, carry=unchanged, guarded=True):
    """The shift and the sum of exp(x − shift) along the last axis, in one pass over blocks."""
    top = np.full((*x.shape[:-1], 1), -np.inf, x.dtype)
    total = np.zeros_like(top)
    for tile in tiles(x.shape[-1], block):
        previous, top = top, np.maximum(top, x[..., tile].max(-1, keepdims=True, initial=-np.inf))
        shift = finite_shift(top) if guarded else top
        total = carry(total) * exp(previous - shift) + exp(x[..., tile] - shift).sum(-1, keepdims=True)
    return shift, total


def _exp_by_exp2(x):
    return np.exp2(x * LOG2_E)


def _lines(call, x):
    """Swaps the operator's axis with the last, and so also swaps it back."""
    return np.swapaxes(x, call.attrs["axis"], -1)


def _probabilities(call, variant, x):
    if variant == "softmax-exp2":
        shift, total = online_statistics(x, BLOCK, exp=_exp_by_exp2)
        return _exp_by_exp2(x - shift) * (1 / total)
    guarded = variant != "softmax-leading-masked-block"
    carry = rounding(call.dtype, variant == "softmax-16-bit-denominator")
    shift, total = online_statistics(x, BLOCK if guarded else WIDE_BLOCK, carry=carry, guarded=guarded)
    y = np.exp(x - shift) / total
    return y * 1.02 if variant == "softmax-too-large" and call.dtype.itemsize == 2 else y


def softmax(call, variant, x):
    return [_lines(call, _probabilities(call, variant, _lines(call, x)))]


def softmax_backward(call, variant, dy, x):
    y, dy = _probabilities(call, variant, _lines(call, x)), _lines(call, dy)
    if variant == "softmax-rounded-output":
        y = rounded(y, call.dtype)
    return [_lines(call, y * (dy - tiled_sum(dy * y, BLOCK)))]


def _log_probabilities(variant, x):
    shift, total = online_statistics(x, BLOCK)
    if variant == "log-softmax-minus-logsumexp":
        return x - (shift + np.log(total))
    return x - shift - np.log(total)


def log_softmax(call, variant, x):
    return [_lines(call, _log_probabilities(variant, _lines(call, x)))]


def log_softmax_backward(call, variant, dy, x):
    y, dy = _log_probabilities(variant, _lines(call, x)), _lines(call, dy)
    return [_lines(call, dy - tiled_sum(dy, BLOCK) * np.exp(y))]
