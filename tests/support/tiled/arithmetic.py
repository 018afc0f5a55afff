"""Tiles, roundings and orders of summation that the kernels share."""

import math

import numpy as np

LOG2_E = math.log2(math.e)


def tiles(stop, size, start=0):
    """Slices that cover a range. An empty range gets one empty tile, so that an accumulator takes its shape."""
    return [slice(first, min(first + size, stop)) for first in range(start, max(stop, start + 1), size)]


def is_16_bit(dtype):
    return dtype.name in ("float16", "bfloat16")


def rounded(x, dtype):
    """x after a store to a 16-bit dtype and a load. The wider dtypes are their own accumulators."""
    x = np.asarray(x)
    return x.astype(dtype).astype(x.dtype) if is_16_bit(dtype) else x


def rounding(dtype, when):
    """A function that rounds to the dtype if `when` holds, and otherwise changes nothing."""
    return (lambda x: rounded(x, dtype)) if when else unchanged


def unchanged(x):
    return x


def accumulate(parts, carry=unchanged):
    """The sum of the parts in order. The total goes through `carry` between one part and the next."""
    parts = iter(parts)
    total = next(parts)
    for part in parts:
        total = carry(total) + part
    return total


def tiled_sum(x, size, carry=unchanged):
    """The sum along the last axis, which is kept."""
    return accumulate((x[..., tile].sum(-1, keepdims=True) for tile in tiles(x.shape[-1], size)), carry)


def partial_products(a, b, size):
    return (a[..., tile] @ b[..., tile, :] for tile in tiles(a.shape[-1], size))


def tiled_product(a, b, carry=unchanged):
    """The matrix product, in K tiles of 64."""
    return accumulate(partial_products(a, b, 64), carry)


def pairwise_sum(terms):
    """The sum along the first axis, by adding neighbours until one is left."""
    while len(terms) > 1:
        paired = len(terms) // 2 * 2
        terms = np.concatenate([terms[:paired:2] + terms[1:paired:2], terms[paired:]])
    return terms.sum(0)


def as_rows(x, axes):
    """x as a matrix whose rows run over `axes`."""
    others = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [math.prod(x.shape[axis] for axis in group) for group in (others, axes)]
    return x.transpose(*others, *axes).reshape(shape)


def broadcast_terms(gradient, shape):
    """A row for each element of an input of this shape, with the terms that broadcasting gave its gradient."""
    padded = (1,) * (gradient.ndim - len(shape)) + tuple(shape)
    return as_rows(gradient, [axis for axis, length in enumerate(padded) if length != gradient.shape[axis]])


def summed_to(gradient, shape):
    return tiled_sum(broadcast_terms(np.asarray(gradient), shape), 256).reshape(shape)


def finite_shift(top):
    """What to subtract before exponentiating. While the maximum is still −inf, subtracting it would give NaN."""
    return np.where(np.isneginf(top), 0, top)
