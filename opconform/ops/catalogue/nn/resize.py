"""Resizing."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from opconform.bounds import uncertain, without_derivative
from opconform.core.dtypes import ALL, FLOATS, Array
from opconform.ops.decorator import operator
from opconform.ops.definition import Setting, Tensor
from opconform.ops.families.nn.resize import RESIZE
from opconform.ops.resampling import Resampling, resamplings


def _valid(setting: Setting) -> None:
    resamplings(setting.shapes["x"], setting.attrs)
    if setting.dtype == "bool" and setting.attrs["mode"] != "nearest":
        raise ValueError("bool cannot be interpolated")


def _along(it: Resampling, values: Array, rank: int) -> Array:
    return values.reshape((-1,) + (1,) * (rank - it.axis - 1))


def _interpolate(x: Tensor, it: Resampling) -> Tensor:
    errors = it.weight_errors
    weights = uncertain(np.zeros_like(x, shape=it.weights.shape) + it.weights, by=errors)
    if it.attrs["mode"] == "linear" and it.stretch == 1:
        # A kernel may round one weight to the dtype and get the other, however small, by taking that from 1.
        weights = uncertain(weights, steps=0.5, of=(1 - it.weights) * ((it.weights != 0) & (errors > 0)))
    neighbours = np.take(np.moveaxis(x, it.axis, -1), it.neighbours, axis=-1)
    return np.moveaxis(np.sum(neighbours * weights, axis=-1), -1, it.axis)


def _resampled(x: Tensor, setting: Setting) -> Tensor:
    axes, fill = resamplings(x.shape, setting.attrs), setting.attrs["extrapolation_value"]
    is_nearest = setting.attrs["mode"] == "nearest"
    if axes and not is_nearest:
        x = x.astype(np.float64)
    for it in axes:
        x = without_derivative(x, _along(it, it.contested, x.ndim))
        x = np.take(x, it.nearest, it.axis) if is_nearest else _interpolate(x, it)
    for it in axes:
        if it.outside.any():
            x = np.where(_along(it, it.outside, x.ndim), fill, x)
    return x


def _any_of(marked: Array, neighbours: Array, axis: int) -> Array:
    return np.asarray(np.take(marked, neighbours, axis).any(axis=axis + 1))


def _unsettled(x: Array, *, mode: str, setting: Setting) -> Array:
    """Besides coordinates in doubt: integers that need rounding, and what lies near a NaN or an infinity.

    Kernels multiply by weights of zero or skip them, and subtract neighbours or do not. A NaN does reach the outputs
    that are nearest to it.
    """
    axes = resamplings(x.shape, setting.attrs)
    silent = np.zeros((), bool)
    for it in axes:
        silent = silent | _along(it, it.undecided, x.ndim)
    if setting.dtype not in FLOATS:
        inexact = mode != "nearest" and any(it.weight_errors.any() for it in axes)
        return np.asarray(silent | inexact | (_resampled(x, setting) % 1 != 0))
    if mode == "nearest" or np.isfinite(x).all():
        return silent
    near, nearest = ~np.isfinite(x), np.isnan(x)
    for it in axes:
        near = _any_of(near, it.neighbours, it.axis)
        nearest = np.take(nearest, it.neighbours[:, it.neighbours.shape[1] // 2], it.axis)
    # An axis that does not change may be interpolated all the same.
    for axis in set(range(x.ndim)) - {it.axis for it in axes}:
        around = np.clip(np.arange(x.shape[axis])[:, None] + np.arange(-2, 3), 0, x.shape[axis] - 1)
        near = _any_of(near, around, axis)
    return np.asarray(silent | (near & ~nearest))


@operator(dtypes=ALL, family=RESIZE, vary=[{"scales": [2.0], "axes": [-1]}], validate=_valid, silent=_unsettled)
def resize(
    x: Tensor,
    *,
    scales: Sequence[float] | None = None,
    sizes: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    roi: Sequence[float] | None = None,
    mode: Literal["nearest", "linear", "cubic"] = "nearest",
    coordinate_transformation_mode: Literal[
        "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"
    ] = "half_pixel",
    nearest_mode: Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"] = "round_prefer_floor",
    cubic_coeff_a: float = -0.75,
    exclude_outside: Literal[0, 1] = 0,
    extrapolation_value: float = 0.0,
    antialias: Literal[0, 1] = 0,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    setting: Setting,
) -> Tensor:
    """Resample x to other lengths, by the nearest element or by linear or cubic interpolation."""
    return _resampled(x, setting)
