"""cum_sum, reduce_sum and reduce_mean."""

import math

import numpy as np

from .arithmetic import accumulate, as_rows, pairwise_sum, rounded, rounding, tiles

BLOCK = 256


def _scan(call, variant, x, reverse):
    axis, exclusive, step = call.attrs["axis"], call.attrs["exclusive"], -1 if reverse else 1
    lines = np.moveaxis(x, axis, -1)[..., ::step]
    length = lines.shape[-1]
    y, carry = np.empty_like(lines), np.zeros((*lines.shape[:-1], 1), x.dtype)
    for block in tiles(length, max(length, 1) if variant == "cum-sum-in-order" else BLOCK):
        sums = np.cumsum(np.concatenate([np.zeros_like(carry), lines[..., block]], -1), -1)
        y[..., block] = carry + (sums[..., :-1] if exclusive else sums[..., 1:])
        if variant == "cum-sum-short-carry" and exclusive:
            sums = sums[..., :-1]
        carry = carry + sums[..., -1:]
        if variant == "cum-sum-16-bit-carry":
            carry = rounded(carry, call.dtype)
    return np.moveaxis(y[..., ::step], -1, axis)


def cum_sum(call, variant, x):
    return [_scan(call, variant, x, call.attrs["reverse"])]


def cum_sum_backward(call, variant, dy, x):
    return [_scan(call, variant, dy, not call.attrs["reverse"])]


def _axes(call, x):
    if call.attrs["axes"]:
        return sorted({axis % x.ndim for axis in call.attrs["axes"]})
    return [] if call.attrs["noop_with_empty_axes"] else list(range(x.ndim))


def _row_sums(call, variant, rows):
    if variant == "reduce-sum-in-order":
        return np.cumsum(rows, -1)[:, -1:].sum(-1)
    if variant == "reduce-mean-reciprocal":
        return pairwise_sum(rows.T)
    store = rounding(call.dtype, variant == "reduce-sum-16-bit-atomics")
    return accumulate((store(rows[:, block].sum(-1)) for block in tiles(rows.shape[-1], BLOCK)), store)


def _normalized(call, variant, x, count):
    if call.op == "reduce_sum":
        return x
    count = x.dtype.type(count)
    return x * (1 / count) if variant == "reduce-mean-reciprocal" else x / count


def reduce(call, variant, x):
    rows = as_rows(x, _axes(call, x))
    return [_normalized(call, variant, _row_sums(call, variant, rows), rows.shape[-1]).reshape(call.outputs[0].shape)]


def reduce_backward(call, variant, dy, x):
    axes = _axes(call, x)
    kept = dy.reshape([1 if axis in axes else length for axis, length in enumerate(x.shape)])
    return [np.broadcast_to(_normalized(call, variant, kept, math.prod(x.shape[axis] for axis in axes)), x.shape)]
