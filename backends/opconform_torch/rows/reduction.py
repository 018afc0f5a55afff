"""Reductions, scans and ranking."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from opconform_frameworks import FLOATS, require
from opconform_frameworks.geometry import reduced_axes
from opconform_torch.rows import WIDE_RANGE, row

Axes = Sequence[int] | None


def _reduced(function: Callable[..., Tensor], x: Tensor, axes: Axes, keepdims: int, noop: int) -> Tensor:
    over = reduced_axes(axes, noop, x.ndim)
    if x.ndim and not over:
        return function(x.unsqueeze(0), dim=0)
    return function(x, dim=over, keepdim=bool(keepdims))


def _require_elements(x: Tensor, axes: Axes, noop: int) -> None:
    lengths = [x.shape[axis] for axis in reduced_axes(axes, noop, x.ndim)]
    require(0 not in lengths, "PyTorch gives the extreme of no elements no value")


@row("reduce_sum")
def reduce_sum(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _reduced(partial(torch.sum, dtype=x.dtype), x, axes, keepdims, noop_with_empty_axes)


@row("reduce_mean", dtypes=FLOATS)
def reduce_mean(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _reduced(torch.mean, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_l1", dtypes=FLOATS)
def reduce_l1(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _reduced(partial(torch.linalg.vector_norm, ord=1), x, axes, keepdims, noop_with_empty_axes)


@row("reduce_l2", dtypes=FLOATS)
def reduce_l2(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _reduced(torch.linalg.vector_norm, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_sum_square", dtypes=[*WIDE_RANGE, "int32", "int64"], composed=True)
def reduce_sum_square(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _reduced(partial(torch.sum, dtype=x.dtype), x.square(), axes, keepdims, noop_with_empty_axes)


@row("reduce_log_sum", dtypes=WIDE_RANGE, composed=True)
def reduce_log_sum(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _reduced(torch.sum, x, axes, keepdims, noop_with_empty_axes).log()


@row("reduce_log_sum_exp")
def reduce_log_sum_exp(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    return _reduced(torch.logsumexp, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_max")
def reduce_max(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    _require_elements(x, axes, noop_with_empty_axes)
    return _reduced(torch.amax, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_min")
def reduce_min(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    _require_elements(x, axes, noop_with_empty_axes)
    return _reduced(torch.amin, x, axes, keepdims, noop_with_empty_axes)


@row("reduce_prod")
def reduce_prod(x: Tensor, *, axes: Axes, keepdims: int, noop_with_empty_axes: int) -> Tensor:
    """torch.prod takes one axis or all, so others are merged into one."""
    over = sorted(axis % x.ndim for axis in reduced_axes(axes, noop_with_empty_axes, x.ndim))
    if len(over) == x.ndim:
        product = torch.prod(x, dtype=x.dtype)
    elif len(over) == 1:
        product = torch.prod(x, over[0], dtype=x.dtype)
    else:
        lines = x.movedim(over, list(range(len(over)))).flatten(0, len(over) - 1) if over else x.unsqueeze(0)
        product = torch.prod(lines, 0, dtype=x.dtype)
    return product.reshape([1 if axis in over else n for axis, n in enumerate(x.shape)]) if keepdims else product


def _scanned(function: Callable[..., Tensor], x: Tensor, axis: int, exclusive: int, reverse: int) -> Tensor:
    require(not exclusive, "PyTorch's scans are inclusive")
    running = function(x.flip(axis) if reverse else x, axis, dtype=x.dtype)
    return running.flip(axis) if reverse else running


@row("cum_sum")
def cum_sum(x: Tensor, *, axis: int, exclusive: int, reverse: int) -> Tensor:
    return _scanned(torch.cumsum, x, axis, exclusive, reverse)


@row("cum_prod")
def cum_prod(x: Tensor, *, axis: int, exclusive: int, reverse: int) -> Tensor:
    return _scanned(torch.cumprod, x, axis, exclusive, reverse)


@row("log_cum_sum_exp")
def log_cum_sum_exp(x: Tensor, *, axis: int) -> Tensor:
    return torch.logcumsumexp(x, axis)


def _position(function: Callable[..., Tensor], x: Tensor, axis: int, keepdims: int, last: int) -> Tensor:
    found = function(x.flip(axis) if last else x, axis, keepdim=bool(keepdims))
    return x.shape[axis] - 1 - found if last else found


@row("arg_max")
def arg_max(x: Tensor, *, axis: int, keepdims: int, select_last_index: int) -> Tensor:
    return _position(torch.argmax, x, axis, keepdims, select_last_index)


@row("arg_min")
def arg_min(x: Tensor, *, axis: int, keepdims: int, select_last_index: int) -> Tensor:
    return _position(torch.argmin, x, axis, keepdims, select_last_index)


@row("top_k")
def top_k(x: Tensor, *, k: int, axis: int, largest: int, sorted: int) -> tuple[Tensor, Tensor]:
    """torch.topk leaves the order of equal elements open, so there positions and gradients come from a stable sort."""
    values, indices = torch.sort(x, dim=axis, descending=bool(largest), stable=True)
    leading = values.narrow(axis, 0, min(k + 1, x.shape[axis])).movedim(axis, 0)
    if torch.compiler.is_compiling() or (leading[1:] == leading[:-1]).any():
        chosen = values.narrow(axis, 0, k) if x.requires_grad else torch.topk(x, k, axis, bool(largest)).values
        return chosen, indices.narrow(axis, 0, k)
    return tuple(torch.topk(x, k, axis, bool(largest), bool(sorted)))
