"""Sampling at the positions that a grid gives."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from opconform.bounds import looked_up, plain, without_derivative
from opconform.core.dtypes import ALL, FLOATS, Array, Shape, float_format
from opconform.ops.decorator import operator
from opconform.ops.definition import Input, Setting, Tensor
from opconform.ops.families.nn.grid_sample import GRID_SAMPLE
from opconform.ops.interpolation import cubic, triangle
from opconform.ops.windows import spatial

_CUBIC_COEFFICIENT = -0.75
# This far outside, every neighbour is padding.
_MARGIN = 4
_COORDINATE_ROUNDINGS = 8


def _valid(setting: Setting) -> None:
    x, grid = setting.shapes["x"], setting.shapes["grid"]
    rank = len(spatial(x))
    if len(grid) != len(x) or (grid[0], grid[-1]) != (x[0], rank):
        raise ValueError(f"grid must have shape [{x[0]}, {rank} output lengths, {rank}], not {list(grid)}")
    if 0 in x[2:]:
        raise ValueError("an empty spatial axis cannot be sampled")
    if setting.dtype == "bool" and setting.attrs["mode"] != "nearest":
        raise ValueError("bool cannot be interpolated")


def _coordinates(grid: Tensor, setting: Setting) -> Iterator[tuple[Tensor, int]]:
    """For each spatial axis, the positions in elements, with a last axis of one, and the axis's length."""
    finite = np.where(np.isfinite(grid), grid, 0.0)
    for axis, length in enumerate(setting.shapes["x"][2:]):
        shifted = finite[..., -1 - axis, None] + 1
        at = shifted / 2 * (length - 1) if setting.attrs["align_corners"] else (shifted * length - 1) / 2
        far_matters = setting.attrs["padding_mode"] == "reflection"
        if setting.attrs["padding_mode"] == "border":
            # Out there the slopes of the weights cancel on one element, and leave a rounding that clipping would hide.
            at = without_derivative(at, (plain(at) < -_MARGIN) | (plain(at) > length + _MARGIN))
        yield at if far_matters else np.clip(at, -_MARGIN, length + _MARGIN), length


def _folded(positions: Array, length: int, setting: Setting) -> Array:
    """Whole positions, brought inside. With zeros for padding, `length` stands for all outside."""
    if setting.attrs["padding_mode"] == "zeros":
        return np.where((positions < 0) | (positions >= length), length, positions).astype(np.int64)
    if setting.attrs["padding_mode"] == "reflection":
        edge_repeats = 1 - setting.attrs["align_corners"]
        period = max(2 * (length - 1 + edge_repeats), 1)
        positions = np.minimum(positions % period, period - edge_repeats - positions % period)
    return np.asarray(np.clip(positions, 0, length - 1), np.int64)


def _neighbours(at: Tensor, mode: str) -> Array:
    """Linear interpolation gets three, since a rounded position may fall on either side of the nearest."""
    if mode == "cubic":
        return np.asarray(np.floor(plain(at)) + np.arange(-1, 3))
    return np.asarray(np.rint(plain(at)) + (np.arange(-1, 2) if mode == "linear" else 0))


def _gathered(x: Tensor, axes: Sequence[tuple[Tensor, int]], mode: str, setting: Setting) -> Tensor:
    """The neighbours of each position: axes for the batch, the output, each spatial axis in turn, and the channel."""
    rank = len(axes)
    index = [np.arange(len(x)).reshape((-1,) + (1,) * 2 * rank)]
    for axis, (at, length) in enumerate(axes):
        others = [rank + 1 + other for other in range(rank) if other != axis]
        index.append(np.expand_dims(_folded(_neighbours(at, mode), length, setting), others))
    bordered = np.pad(x, [(0, 0)] * 2 + [(0, 1)] * rank)
    return looked_up(np.moveaxis(bordered, 1, -1), tuple(index))


def _sampled(x: Tensor, grid: Tensor, mode: str, setting: Setting) -> Tensor:
    axes = list(_coordinates(grid, setting))
    values = _gathered(x, axes, mode, setting)
    for axis, (at, _) in reversed(list(enumerate(axes))):
        if mode == "nearest":
            values = values[..., 0, :]
        else:
            offsets = at - _neighbours(at, mode)
            weights = cubic(offsets, _CUBIC_COEFFICIENT) if mode == "cubic" else triangle(offsets)
            values = np.sum(values * weights.reshape(*at.shape[:-1], *(1,) * axis, offsets.shape[-1], 1), axis=-2)
    return np.moveaxis(values, -1, 1)


def _positions_in_doubt(grid: Array, setting: Setting) -> Array:
    """Positions that are not finite, or at which rounding, or the order of padding and interpolation, decides."""
    mode, padding = setting.attrs["mode"], setting.attrs["padding_mode"]
    limits = float_format(setting.dtypes["grid"])
    doubtful = np.asarray(~np.isfinite(grid).all(axis=-1, keepdims=True))
    for axis, (at, length) in enumerate(_coordinates(grid, setting)):
        given = grid[..., -1 - axis, None]
        size = (np.abs(given) + 1) * length
        exact = (given * 16 % 1 == 0) & (size * 32 * limits.roundoff <= 1)
        doubt = np.where(exact, 0.0, size / 2 * _COORDINATE_ROUNDINGS * limits.roundoff)
        inside, near = (at >= 0) & (at <= length - 1), (at > -1) & (at < length)
        if padding == "reflection":
            doubtful |= doubt > 0.25
        if mode == "nearest":
            tied = np.abs(at % 1 - 0.5) <= doubt
            doubtful |= tied & np.where(padding == "reflection", ~(exact & inside), ~exact & near)
        if mode == "cubic" and padding == "border":
            doubtful |= near & ~inside
    return np.moveaxis(doubtful, -1, 1)


def _beside_a_doubt(shape: Shape, grid: Array, setting: Setting) -> Array:
    """The elements of x that a kernel might take for the nearest to a position in doubt."""
    numbered = np.arange(1, math.prod(shape) + 1).reshape(shape)
    around = _gathered(numbered, list(_coordinates(grid, setting)), "linear", setting)
    return np.isin(numbered, around[_positions_in_doubt(grid, setting)[:, 0]])


def _unsettled(x: Array, grid: Array, *, mode: str, setting: Setting) -> Array:
    """Also integers that rounding could cast either way, and all around an infinity or a NaN but the nearest to it."""
    silent = _positions_in_doubt(grid, setting)
    if mode == "nearest":
        return silent
    if setting.dtype not in FLOATS:
        values, sizes = _sampled(x.astype(np.float64), grid, mode, setting), np.abs(x.astype(np.float64))
        error = sizes.max(initial=0) * sum(x.shape[2:]) * 4 * _COORDINATE_ROUNDINGS
        return np.asarray(
            silent | (np.abs(values - np.rint(values)) <= error * float_format(setting.dtypes["grid"]).roundoff)
        )
    if np.isfinite(x).all():
        return silent
    near = _gathered(~np.isfinite(x), list(_coordinates(grid, setting)), mode, setting)
    reached = np.moveaxis(near.any(axis=tuple(range(x.ndim - 1, near.ndim - 1))), -1, 1)
    return np.asarray(silent | (reached & ~_sampled(np.isnan(x), grid, "nearest", setting)))


@operator(
    dtypes=ALL,
    inputs={
        "grid": Input(
            dtype=lambda dtype, attrs: dtype if dtype in FLOATS else "float32",
            dtypes=FLOATS,
            shape=lambda shapes, attrs: (shapes["x"][0], *shapes["x"][2:], len(shapes["x"]) - 2),
            domain=(-1.5, 1.5),
        )
    },
    family=GRID_SAMPLE,
    validate=_valid,
    silent=_unsettled,
)
def grid_sample(
    x: Tensor,
    grid: Tensor,
    *,
    mode: Literal["linear", "nearest", "cubic"] = "linear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
    align_corners: Literal[0, 1] = 0,
    setting: Setting,
) -> Tensor:
    """Sample x at the positions in grid, on which each axis runs from −1 to 1, the innermost first."""
    if setting.dtype in FLOATS:
        if mode == "nearest":
            x = without_derivative(x, _beside_a_doubt(x.shape, plain(grid), setting))
        return _sampled(x, grid, mode, setting)
    if mode == "nearest":
        return _sampled(x, plain(grid), mode, setting)
    return np.trunc(_sampled(x.astype(np.float64), plain(grid), mode, setting))
