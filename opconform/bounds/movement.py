"""Rules for what moves elements and computes nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opconform.bounds.reductions import summation
from opconform.bounds.tracked import RULES, Pullback, Tracked, Untraceable, lift, lift_all, rule
from opconform.core.dtypes import Array, Shape


def _applied(x: Tracked, function: Callable[[Array], Any]) -> Tracked:
    return x.like(function(x.value), None if x.error is None else function(x.error))


def move(x: Tracked, function: Callable[[Array], Any]) -> Tracked:
    """Any function that only copies elements or writes zeros. Applied to their positions, it shows where each went."""
    shape, size = x.shape, x.size

    def pullback(cotangent: Tracked) -> Tracked:
        origins = np.ravel(function(np.arange(1, size + 1).reshape(shape)))

        def gather(weights: Array | None) -> Array:
            flat = None if weights is None else weights.ravel()
            return np.bincount(origins, flat, size + 1)[1:].astype(np.float64, copy=False).reshape(shape)

        return summation(cotangent, gather, gather(None))

    return _applied(x, function).derived_from([(x, pullback)])


def _moved_by(function: Callable[..., Any], x: Any, *arguments: Any, **options: Any) -> Tracked:
    if not isinstance(x, Tracked):
        raise Untraceable("computed indices")
    return move(x, lambda array: function(array, *arguments, **options))


def _reshaped_by(function: Callable[..., Any], x: Tracked, *arguments: Any, **options: Any) -> Tracked:
    shape = x.shape
    result = _applied(x, lambda array: function(array, *arguments, **options))
    return result.derived_from([(x, lambda cotangent: cotangent.reshape(shape))])


def _permuted_by(function: Callable[..., Any], x: Tracked, *arguments: Any, **options: Any) -> Tracked:
    # Applied to an array whose lengths all differ, it shows where each axis went.
    origins = function(np.broadcast_to(0, range(x.ndim)), *arguments, **options).shape
    result = _applied(x, lambda array: array.transpose(origins))
    return result.derived_from([(x, lambda cotangent: cotangent.transpose(tuple(np.argsort(origins))))])


_PERMUTATIONS = (np.transpose, np.swapaxes, np.moveaxis)
_MOVES = (
    *(np.flip, np.roll, np.tile, np.repeat, np.broadcast_to, np.diagonal),
    *(np.take, np.take_along_axis, np.tril, np.triu, np.lib.stride_tricks.sliding_window_view),
)
_RESHAPES = (np.reshape, np.ravel, np.squeeze, np.expand_dims, np.copy, np.atleast_1d, np.atleast_2d)
RULES.update({function.__name__: partial(_permuted_by, function) for function in _PERMUTATIONS})
RULES.update({function.__name__: partial(_moved_by, function) for function in _MOVES})
RULES.update({function.__name__: partial(_reshaped_by, function) for function in _RESHAPES})


@rule("getitem")
def _getitem(x: Tracked, index: Any) -> Tracked:
    return move(x, lambda array: array[index])


@rule("with_items")
def _with_items(x: Tracked, index: Any, values: Any) -> Tracked:
    written = lift(values, x.precision)
    origins = np.arange(x.size).reshape(x.shape)
    origins[index] = np.arange(x.size, x.size + written.size).reshape(written.shape)
    return _concatenate([x.reshape(-1), written.reshape(-1)])[origins]


@rule("concatenate")
def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Tracked:
    parts = lift_all(*arrays)
    value = np.concatenate([part.value for part in parts], axis)
    exact = all(part.error is None for part in parts)
    error = None if exact else np.concatenate([part.errors for part in parts], axis)
    before = (slice(None),) * normalize_axis_index(axis, value.ndim)
    pullbacks: list[tuple[Tracked, Pullback]] = []
    start = 0
    for part in parts:
        index = (*before, slice(start, start := start + part.shape[axis]))
        pullbacks.append((part, partial(_getitem, index=index)))
    in_range, coherence = all(part.in_range for part in parts), max(part.coherence for part in parts)
    return Tracked(value, error, parts[0].precision, in_range, coherence).derived_from(pullbacks)


@rule("stack")
def _stack(arrays: Sequence[Any], axis: int = 0) -> Tracked:
    return _concatenate([np.expand_dims(array, axis) for array in arrays], axis)


def _split(function: Callable[..., Any], x: Any, sections: Any, axis: int = 0) -> list[Tracked]:
    return [np.take(x, part, axis) for part in function(np.arange(x.shape[axis]), sections)]


RULES.update(split=partial(_split, np.split), array_split=partial(_split, np.array_split))


@rule("pad")
def _pad(x: Tracked, widths: Any, mode: Any = "constant", constant_values: Any = 0) -> Any:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap") or np.ndim(constant_values):
        raise Untraceable(f"pad with mode {mode}")
    padded: Any = move(x, lambda array: np.pad(array, widths, mode))
    return np.where(np.pad(np.ones(x.shape, bool), widths), padded, constant_values) if mode == "constant" else padded


@rule("broadcast_arrays")
def _broadcast_arrays(*arrays: Any) -> tuple[Any, ...]:
    shape = np.broadcast_shapes(*map(np.shape, arrays))
    return tuple(np.broadcast_to(array, shape) for array in arrays)


@rule("sort")
def _sort(x: Tracked, axis: int = -1) -> Tracked:
    return _moved_by(np.take_along_axis, x, np.argsort(x.value, axis, kind="stable"), axis)


@rule("full_like")
def _full_like(x: Tracked, fill_value: Any, dtype: Any = None, *, shape: Shape | None = None) -> Any:
    filled = np.full_like(x.value, fill_value, dtype, shape=shape)
    return lift(filled, x.precision) if filled.dtype == np.float64 else filled


for _name, _fill in (("zeros_like", 0), ("empty_like", 0), ("ones_like", 1)):
    RULES[_name] = partial(lambda fill, x, *rest, **options: _full_like(x, fill, *rest, **options), _fill)
RULES["trace"] = lambda x, *rest, **options: np.diagonal(x, *rest, **options).sum(axis=-1)
