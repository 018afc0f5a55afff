"""Reductions, scans and ranking."""

from collections.abc import Callable, Sequence
from functools import partial

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_frameworks.geometry import reduced_axes
from opconform_paddle.rows import WIDE_RANGE, row

Axes = Sequence[int] | None


def _along(function: Callable[..., Tensor], x: Tensor, axes: Axes, keepdims: int, noop: int) -> Tensor:
    """Paddle reads no axes as all, so to reduce nothing is to reduce a new axis."""
    if x.ndim and not reduced_axes(axes, noop, x.ndim):
        return function(paddle.unsqueeze(x, 0), axis=[0])
    return function(x, axis=list(axes) if axes else None, keepdim=bool(keepdims))


def _extreme(function: Callable[..., Tensor], x: Tensor, axes: Axes, keepdims: int, noop: int) -> Tensor:
    filled = all(x.shape[axis] for axis in reduced_axes(axes, noop, x.ndim))
    require(filled, "Paddle does not define the extreme of no elements")
    return _along(function, x, axes, keepdims, noop)


@row("reduce_sum")
def reduce_sum(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    # By default it widens int32.
    return _along(partial(paddle.sum, dtype=x.dtype), x, axes, keepdims, noop_with_empty_axes)


@row("reduce_mean")
def reduce_mean(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _along(paddle.mean, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_l1", dtypes=FLOATS)
def reduce_l1(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _along(partial(paddle.linalg.vector_norm, p=1), x, axes, keepdims, noop_with_empty_axes)


@row("reduce_l2", dtypes=FLOATS)
def reduce_l2(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _along(partial(paddle.linalg.vector_norm, p=2), x, axes, keepdims, noop_with_empty_axes)


@row("reduce_sum_square", dtypes=[*WIDE_RANGE, "int32", "int64"], composed=True)
def reduce_sum_square(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return reduce_sum(paddle.square(x), axes=axes, keepdims=keepdims, noop_with_empty_axes=noop_with_empty_axes)


@row("reduce_log_sum", dtypes=WIDE_RANGE, composed=True)
def reduce_log_sum(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return paddle.log(_along(paddle.sum, x, axes, keepdims, noop_with_empty_axes))


@row("reduce_log_sum_exp", dtypes=FLOATS)
def reduce_log_sum_exp(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    require(x.ndim <= 4, "paddle.logsumexp takes at most four axes")
    return _along(paddle.logsumexp, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_prod")
def reduce_prod(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _along(paddle.prod, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_max")
def reduce_max(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _extreme(paddle.max, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_min")
def reduce_min(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _extreme(paddle.min, x, axes, keepdims, noop_with_empty_axes)


@row("cum_sum")
def cum_sum(x: Tensor, *, axis: int, exclusive: int, reverse: int) -> Tensor:
    # The kernel has both flags, though paddle.cumsum does not offer them.
    return paddle._C_ops.cumsum(x, axis, False, bool(exclusive), bool(reverse))


@row("cum_prod")
def cum_prod(x: Tensor, *, axis: int, exclusive: int, reverse: int) -> Tensor:
    require(x.stop_gradient or x.shape[axis] <= 600, "the time of Paddle's backward kernel is cubic in the length")
    return paddle._C_ops.cumprod(x, axis, bool(exclusive), bool(reverse))


@row("log_cum_sum_exp")
def log_cum_sum_exp(x: Tensor, *, axis: int) -> Tensor:
    return paddle.logcumsumexp(x, axis)


def _first_or_last(function: Callable[..., Tensor], x: Tensor, axis: int, keepdims: int, last: int) -> Tensor:
    if not last:
        return function(x, axis, bool(keepdims))
    return x.shape[axis] - 1 - function(paddle.flip(x, axis), axis, bool(keepdims))


@row("arg_max")
def arg_max(x: Tensor, *, axis: int, keepdims: int, select_last_index: int) -> Tensor:
    return _first_or_last(paddle.argmax, x, axis, keepdims, select_last_index)


@row("arg_min")
def arg_min(x: Tensor, *, axis: int, keepdims: int, select_last_index: int) -> Tensor:
    return _first_or_last(paddle.argmin, x, axis, keepdims, select_last_index)


@row("hardmax", composed=True)
def hardmax(x: Tensor, *, axis: int) -> Tensor:
    require(x.size, "paddle.argmax needs an element")
    return paddle.moveaxis(functional.one_hot(paddle.argmax(x, axis), x.shape[axis]), -1, axis).astype(x.dtype)


@row("top_k")
def top_k(x: Tensor, *, k: int, axis: int, largest: int, sorted: int) -> Sequence[Tensor]:
    require(k, "paddle.topk needs a positive k")
    found = paddle.topk(x, k, axis, bool(largest), bool(sorted))
    ranked = paddle.sort(x.detach(), axis, descending=bool(largest))
    contenders = paddle.moveaxis(ranked, axis, 0)[: k + 1].numpy()
    if not (contenders[1:] == contenders[:-1]).any():
        return tuple(found)
    # The values are settled even so, and a stable sort gives the positions.
    require(x.stop_gradient, "paddle.topk leaves the order of equal elements open")
    order = paddle.argsort(x, axis, descending=bool(largest), stable=True)
    return found[0], paddle.slice(order, [axis], [0], [k])
