"""Sampling at the positions that a grid gives, one corner of the neighbourhood at a time."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from opconform import Call
from opconform_numpy.filters import keys_slopes, keys_weights
from opconform_numpy.table import Array, backward, forward

_KEYS_A = -0.75


class Tap(NamedTuple):
    """One neighbour along one axis. `slope` is the derivative of its weight by the grid's value."""

    position: Array
    counts: Array
    weight: Array
    slope: Array


def _taps(normalised: Array, length: int, call: Call) -> Iterator[Tap]:
    mode, padding, aligned = (call.attrs[name] for name in ("mode", "padding_mode", "align_corners"))
    half = (length - aligned) / 2
    at = np.nan_to_num((normalised + 1) * half - (1 - aligned) / 2, posinf=0, neginf=0)
    at = at.clip(-(2**30), 2**30) if padding == "reflection" else at.clip(-3, length + 2)
    first = np.rint(at) if mode == "nearest" else np.floor(at)
    for step in {"nearest": (0,), "linear": (0, 1), "cubic": (-1, 0, 1, 2)}[mode]:
        distance, towards = np.abs(at - first - step), half if step > 0 else -half
        if mode == "cubic":
            weight, slope = keys_weights(distance, _KEYS_A), keys_slopes(distance, _KEYS_A) * -towards
        else:
            weight, slope = (1 - distance, towards) if mode == "linear" else (np.ones_like(at), 0)
        index = first.astype(np.int64) + step
        counts = (padding != "zeros") | ((index >= 0) & (index < length))
        if padding == "reflection":
            there_and_back = np.r_[0:length, length - 1 - aligned : aligned - 1 : -1]
            index = there_and_back.take(index % len(there_and_back))
        yield Tap(index.clip(0, length - 1), counts, weight, np.broadcast_to(slope, at.shape).astype(at.dtype))


def _corners(x: Array, grid: Array, call: Call) -> Iterator[tuple[tuple[Tap, ...], tuple[Any, ...], Array]]:
    """Each corner's taps, the index that reads it with the channels last, and where it is not zero padding."""
    images = np.arange(len(x)).reshape(len(x), *[1] * (x.ndim - 2))
    per_axis = [_taps(grid[..., place], x.shape[-1 - place], call) for place in range(grid.shape[-1])]
    for taps in itertools.product(*per_axis):
        counts = np.logical_and.reduce([tap.counts for tap in taps])[..., None]
        yield taps, (images, slice(None), *(tap.position for tap in reversed(taps))), counts


@forward("grid_sample")
def grid_sample(x: Array, grid: Array, *, mode: str, call: Call) -> Array:
    parts = []
    for taps, index, counts in _corners(x, grid, call):
        read = np.where(counts, x[index], x.dtype.type(0))
        parts.append(read if mode == "nearest" else read * np.prod([tap.weight for tap in taps], axis=0)[..., None])
    return np.asarray(np.moveaxis(sum(parts[1:], parts[0]), -1, 1))


@backward("grid_sample")
def grid_sample_backward(cotangent: Array, x: Array, grid: Array, *, call: Call) -> tuple[Array, Array]:
    for_x, for_grid = np.zeros(x.shape, x.dtype), np.zeros(grid.shape, grid.dtype)
    for taps, index, counts in _corners(x, grid, call):
        flowing = np.moveaxis(cotangent, 1, -1) * counts
        np.add.at(for_x, index, flowing * np.prod([tap.weight for tap in taps], axis=0)[..., None])
        pull = np.sum(flowing * x[index], axis=-1)
        for place, moving in enumerate(taps):
            for_grid[..., place] += pull * math.prod(tap.slope if tap is moving else tap.weight for tap in taps)
    return for_x, for_grid
