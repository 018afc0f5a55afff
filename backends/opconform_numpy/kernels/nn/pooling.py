"""Pools."""

import math

import numpy as np

from opconform import Call
from opconform_numpy.refusals import is_float
from opconform_numpy.sliding import Sliding
from opconform_numpy.table import Array, backward, forward


def _sliding(x: Array, call: Call) -> Sliding:
    return Sliding(x.shape[2:], call.attrs["kernel_shape"], call.attrs)


def _winners(x: Array, sliding: Sliding) -> tuple[Array, Array]:
    """The maxima, and which element of the kernel met each."""
    windows = sliding.stacked(x, -np.inf if is_float(x.dtype) else np.iinfo(x.dtype).min)
    largest = windows.max(axis=0)
    return largest, np.argmax((windows == largest) & sliding.stacked(np.ones(x.shape, bool)), axis=0)


@forward("max_pool")
def max_pool(x: Array, *, storage_order: int, call: Call) -> tuple[Array, Array]:
    sliding = _sliding(x, call)
    largest, element = _winners(x, sliding)
    numbered = np.arange(x.size).reshape(x.shape[:2] + (x.shape[:1:-1] if storage_order else x.shape[2:]))
    if storage_order:
        numbered = numbered.transpose(0, 1, *range(x.ndim - 1, 1, -1))
    return largest, np.take_along_axis(sliding.stacked(numbered), element[None], axis=0)[0]


@backward("max_pool")
def max_pool_backward(cotangent: Array, x: Array, *, call: Call) -> Array:
    sliding = _sliding(x, call)
    chosen = np.equal.outer(np.arange(math.prod(sliding.kernel)), _winners(x, sliding)[1])
    return sliding.scattered(np.where(chosen, cotangent, 0))


def _divisors(x: Array, sliding: Sliding, count_include_pad: int) -> Array:
    counted = sliding.padded(np.ones(x.shape[2:], x.dtype))
    if count_include_pad:
        counted[tuple(map(slice, sliding.begins + sliding.lengths + sliding.ends))] = 1
    return np.asarray(sum(counted[met] for _, met in sliding.taps()))


@forward("average_pool", floats_only=True)
def average_pool(x: Array, *, count_include_pad: int, call: Call) -> Array:
    sliding = _sliding(x, call)
    return np.asarray(sliding.stacked(x).sum(axis=0) / _divisors(x, sliding, count_include_pad))


@backward("average_pool")
def average_pool_backward(cotangent: Array, x: Array, *, count_include_pad: int, call: Call) -> Array:
    sliding = _sliding(x, call)
    share = cotangent / _divisors(x, sliding, count_include_pad)
    return sliding.scattered(np.broadcast_to(share, (math.prod(sliding.kernel), *share.shape)))


def _norm(x: Array, p: int, axis: int | tuple[int, ...]) -> Array:
    return np.asarray(np.sum(np.abs(x) ** p, axis, keepdims=True) ** (1 / p))


def _norm_slope(x: Array, p: int, axis: int | tuple[int, ...]) -> Array:
    return np.where(x == 0, 0, np.sign(x) * (np.abs(x) / _norm(x, p, axis)) ** (p - 1))


@forward("lp_pool", floats_only=True)
def lp_pool(x: Array, *, p: int, call: Call) -> Array:
    return _norm(_sliding(x, call).stacked(x), p, 0).squeeze(0)


@backward("lp_pool")
def lp_pool_backward(cotangent: Array, x: Array, *, p: int, call: Call) -> Array:
    sliding = _sliding(x, call)
    return sliding.scattered(cotangent * _norm_slope(sliding.stacked(x), p, 0))


def _image_axes(x: Array) -> tuple[int, ...]:
    if x.ndim < 3:
        raise ValueError("a pool needs a spatial axis")
    return tuple(range(2, x.ndim))


@forward("global_average_pool", floats_only=True)
def global_average_pool(x: Array) -> Array:
    return np.asarray(x.mean(_image_axes(x), keepdims=True))


@backward("global_average_pool")
def global_average_pool_backward(cotangent: Array, x: Array) -> Array:
    return np.broadcast_to(cotangent / math.prod(x.shape[2:]), x.shape).copy()


@forward("global_max_pool", floats_only=True)
def global_max_pool(x: Array) -> Array:
    return np.asarray(x.max(_image_axes(x), keepdims=True))


@backward("global_max_pool")
def global_max_pool_backward(cotangent: Array, x: Array) -> Array:
    winners = x == global_max_pool(x)
    return np.asarray(winners * cotangent / winners.sum(_image_axes(x), x.dtype, keepdims=True))


@forward("global_lp_pool", floats_only=True)
def global_lp_pool(x: Array, *, p: int) -> Array:
    return _norm(x, p, _image_axes(x))


@backward("global_lp_pool")
def global_lp_pool_backward(cotangent: Array, x: Array, *, p: int) -> Array:
    return np.asarray(cotangent * _norm_slope(x, p, _image_axes(x)))
