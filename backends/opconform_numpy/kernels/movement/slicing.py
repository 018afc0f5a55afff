"""Cutting, padding, repeating and masking a tensor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opconform import Call
from opconform_numpy.refusals import require_axis
from opconform_numpy.table import Array, backward, forward


def _window(x: Array, call: Call) -> tuple[slice, ...]:
    starts, ends, axes, steps = (call.attrs[name] for name in ("starts", "ends", "axes", "steps"))
    axes = normalize_axis_tuple(range(len(starts)) if axes is None else axes, x.ndim)
    window = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps or [1] * len(starts), strict=True):
        window[axis] = slice(0 if start < -x.shape[axis] else start, end, step)
    return tuple(window)


@forward("slice", widen=False)
def slice_(x: Array, *, call: Call) -> Array:
    return np.array(x[_window(x, call)])


@backward("slice", widen=False)
def slice_backward(cotangent: Array, x: Array, *, call: Call) -> Array:
    gradient = np.zeros(x.shape, x.dtype)
    gradient[_window(x, call)] = cotangent
    return gradient


@forward("split", widen=False)
def split(x: Array, *, split: Sequence[int] | None, axis: int, num_outputs: int | None) -> list[Array]:
    require_axis(axis, x.ndim)
    length = x.shape[axis]
    if num_outputs and split is None:
        cuts = np.arange(1, num_outputs) * ((length + num_outputs - 1) // num_outputs)
    elif split and num_outputs is None and sum(split) == length and min(split) >= 0:
        cuts = np.cumsum(split)[:-1]
    else:
        raise ValueError(f"need either num_outputs, or lengths that add up to {length}")
    if np.any(cuts > length):
        raise ValueError(f"{length} elements run out before the last of {num_outputs} parts")
    return [part.copy() for part in np.split(x, cuts, axis)]


@backward("split", widen=False)
def split_backward(cotangents: Array | list[Array], x: Array, *, axis: int) -> Array:
    return np.concatenate(cotangents, axis) if isinstance(cotangents, list) else cotangents


@forward("pad", widen=False)
def pad(x: Array, *, pads: Sequence[int], constant_value: Any, axes: Sequence[int] | None, mode: Any) -> Array:
    named = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim)
    for axis, (before, after) in zip(named, np.reshape(pads, (2, len(named))).T, strict=True):
        lines = np.moveaxis(x, axis, 0)
        length = len(lines) + before + after
        kept = lines[max(-before, 0) : max(len(lines) + min(after, 0), 0)]
        if mode == "constant":
            lines = np.full((length, *lines.shape[1:]), 0 if constant_value is None else constant_value, x.dtype)
            lines[max(before, 0) :][: len(kept)] = kept
        else:
            lines = kept[np.pad(np.arange(len(kept)), (max(before, 0), max(after, 0)), mode)]
        x = np.moveaxis(lines, 0, axis)
    return x.copy()


@backward("pad")
def pad_backward(cotangent: Array, x: Array, *, pads: Sequence[int], axes: Sequence[int] | None, mode: str) -> Array:
    """Padding the elements' numbers shows where each went. The constant is number 0."""
    numbers = pad(np.arange(1, x.size + 1).reshape(x.shape), pads=pads, constant_value=0, axes=axes, mode=mode)
    gradient = np.zeros(x.size + 1, x.dtype)
    np.add.at(gradient, numbers, cotangent)
    return gradient[1:].reshape(x.shape)


@forward("tile", widen=False)
def tile(x: Array, *, repeats: Sequence[int]) -> Array:
    if len(repeats) != x.ndim:
        raise ValueError(f"need {x.ndim} repeats, not {len(repeats)}")
    return np.tile(x, repeats)


@backward("tile")
def tile_backward(cotangent: Array, x: Array, *, repeats: Sequence[int]) -> Array:
    copies = cotangent.reshape([length for pair in zip(repeats, x.shape, strict=True) for length in pair])
    return np.asarray(copies.sum(axis=tuple(range(0, copies.ndim, 2))))


@forward("expand", widen=False)
def expand(x: Array, *, shape: Sequence[int]) -> Array:
    return np.broadcast_arrays(x, np.empty(shape, bool))[0].copy()


@backward("expand")
def expand_backward(cotangent: Array, x: Array) -> Array:
    return cotangent


@forward("trilu", widen=False)
def trilu(x: Array, *, k: int, upper: int) -> Array:
    rows, columns = x.shape[-2:]
    k = min(max(k, -rows), columns)
    return np.triu(x, k) if upper else np.tril(x, k)


@backward("trilu", widen=False)
def trilu_backward(cotangent: Array, x: Array, *, k: int, upper: int) -> Array:
    return trilu(cotangent, k=k, upper=upper)


@forward("reverse_sequence", widen=False)
def reverse_sequence(x: Array, lens: Array, *, batch_axis: int, time_axis: int) -> Array:
    out = x.copy()
    for sequence, length in zip(np.moveaxis(out, (batch_axis, time_axis), (0, 1)), lens, strict=True):
        if not 0 <= length <= len(sequence):
            raise ValueError(f"length {length} is outside [0, {len(sequence)}]")
        sequence[:length] = sequence[:length][::-1]
    return out


@backward("reverse_sequence", widen=False)
def reverse_sequence_backward(cotangent: Array, x: Array, lens: Array, *, batch_axis: int, time_axis: int) -> Array:
    return reverse_sequence(cotangent, lens, batch_axis=batch_axis, time_axis=time_axis)
