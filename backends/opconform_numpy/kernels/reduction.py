"""The reduce_* operators."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opconform_numpy.refusals import is_float
from opconform_numpy.table import Array, backward, forward

Axes = tuple[int, ...]


def _axes(x: Array, axes: Sequence[int] | None, noop: int) -> Axes:
    return normalize_axis_tuple(axes, x.ndim) if axes else () if noop else tuple(range(x.ndim))


def _register(op: str, reduce: Callable[[Array, Axes], Array], slope: Callable[[Array, Array, Axes], Array]) -> None:
    """`reduce` keeps the axes, and `slope` is its derivative by each element, from the input and the result."""

    @forward(op)
    def kernel(x: Array, *, axes: Sequence[int] | None, keepdims: int, noop_with_empty_axes: int) -> Array:
        over = _axes(x, axes, noop_with_empty_axes)
        kept = np.asarray(reduce(x, over))
        return kept if keepdims else kept.squeeze(over)

    @backward(op)
    def gradient(cotangent: Array, x: Array, *, axes: Sequence[int] | None, noop_with_empty_axes: int) -> Array:
        over = _axes(x, axes, noop_with_empty_axes)
        kept = np.asarray(reduce(x, over))
        return cotangent.reshape(kept.shape) * slope(x, kept, over)


def _sum(x: Array, axes: Axes) -> Array:
    return np.asarray(np.add.reduce(x, axes, keepdims=True))


def _count(x: Array, axes: Axes) -> int:
    return math.prod(x.shape[axis] for axis in axes)


def _mean(x: Array, axes: Axes) -> Array:
    count = _count(x, axes)
    if is_float(x.dtype):
        return _sum(x, axes) / count
    # Quotients and remainders are summed apart, so that neither overflows.
    quotients, remainders = np.divmod(x, x.dtype.type(max(count, 1)))
    carry, left = np.divmod(_sum(remainders, axes), max(count, 1))
    floor = _sum(quotients, axes) + carry
    return np.asarray(floor + ((floor < 0) & (left != 0)))


def _length(x: Array, axes: Axes) -> Array:
    if is_float(x.dtype):
        return np.sqrt(_sum(x * x, axes))
    squares = _sum(np.asarray(x.astype(object) ** 2, object), axes)
    roots = [min(math.isqrt(total), np.iinfo(x.dtype).max) for total in squares.flat]
    return np.array(roots, x.dtype).reshape(squares.shape)


def _log_sum_exp(x: Array, axes: Axes) -> Array:
    top = np.nan_to_num(x.max(axes, keepdims=True, initial=-np.inf), posinf=0, neginf=0)
    return np.asarray(top + np.log(_sum(np.exp(x - top), axes)))


def _product_of_the_rest(x: Array, product: Array, axes: Axes) -> Array:
    ends = tuple(range(-len(axes), 0))
    moved = np.moveaxis(x, axes, ends)
    lines = moved.reshape(product.size, _count(x, axes))
    rest = np.ones_like(lines)
    rest[:, 1:] = np.cumprod(lines[:, :-1], axis=1)
    rest[:, :-1] *= np.cumprod(lines[:, :0:-1], axis=1)[:, ::-1]
    return np.moveaxis(rest.reshape(moved.shape), ends, axes)


def _limits(x: Array) -> tuple[float, float]:
    if x.dtype == bool:
        return False, True
    return (-np.inf, np.inf) if is_float(x.dtype) else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)


def _shared_among_ties(x: Array, extreme: Array, axes: Axes) -> Array:
    winners = np.asarray(x == extreme, x.dtype)
    return np.asarray(winners / _sum(winners, axes))


def _shares_of_exponentials(x: Array, total: Array, axes: Axes) -> Array:
    terms = np.exp(x - x.max(axes, keepdims=True, initial=-np.inf))
    return np.asarray(terms / _sum(terms, axes))


_register("reduce_sum", _sum, lambda x, y, axes: np.ones_like(x))
_register("reduce_mean", _mean, lambda x, y, axes: np.ones_like(x) / _count(x, axes))
_register("reduce_l1", lambda x, axes: _sum(np.abs(x), axes), lambda x, y, axes: np.sign(x))
_register("reduce_sum_square", lambda x, axes: _sum(x * x, axes), lambda x, y, axes: 2 * x)
_register("reduce_l2", _length, lambda x, y, axes: np.where(y == 0, 0, x / y))
_register("reduce_log_sum", lambda x, axes: np.log(_sum(x, axes)), lambda x, y, axes: np.ones_like(x) / _sum(x, axes))
_register("reduce_log_sum_exp", _log_sum_exp, _shares_of_exponentials)
_register("reduce_prod", lambda x, axes: x.prod(axes, keepdims=True), _product_of_the_rest)
_register("reduce_max", lambda x, axes: x.max(axes, keepdims=True, initial=_limits(x)[0]), _shared_among_ties)
_register("reduce_min", lambda x, axes: x.min(axes, keepdims=True, initial=_limits(x)[1]), _shared_among_ties)
