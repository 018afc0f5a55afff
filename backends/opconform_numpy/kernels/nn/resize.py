"""Resizing, one axis at a time. Coordinates are float64; weights have the data's dtype."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from opconform import Call
from opconform_numpy.filters import keys_weights
from opconform_numpy.refusals import is_float
from opconform_numpy.table import Array, backward, forward

Attrs = Mapping[str, Any]


def _coordinates(old: int, new: int, scale: float, region: Array, transformation: str) -> Array:
    if transformation == "tf_crop_and_resize":
        return np.asarray(
            (np.linspace(region[0], region[1], new) if new != 1 else region.mean(keepdims=True)) * (old - 1)
        )
    if transformation == "align_corners":
        return np.linspace(0, old - 1, new)
    if transformation == "asymmetric" or (transformation == "pytorch_half_pixel" and new == 1):
        return np.arange(new) / scale
    shift = old / 2 * (1 - new / (old * scale)) if transformation == "half_pixel_symmetric" and old else 0
    return (np.arange(new) + 0.5) / scale - 0.5 + shift


def _taps(at: Array, old: int, scale: float, attrs: Attrs) -> tuple[Array, Array]:
    """For each output, the positions that it reads and their weights."""
    if attrs["mode"] == "nearest":
        below, fraction = np.divmod(at[:, None], 1)
        rounds_up = {
            "floor": False,
            "ceil": fraction > 0,
            "round_prefer_floor": fraction > 0.5,
            "round_prefer_ceil": fraction >= 0.5,
        }[attrs["nearest_mode"]]
        return (below + rounds_up).astype(int).clip(0, old - 1), np.ones(below.shape)
    squeeze = min(scale, 1) if attrs["antialias"] else 1
    radius = int(np.ceil((1 if attrs["mode"] == "linear" else 2) / squeeze))
    positions = np.add.outer(np.floor(at).astype(int), np.arange(1 - radius, 1 + radius))
    distances = np.abs(positions - at[:, None]) * squeeze
    weights = (1 - distances).clip(0) if attrs["mode"] == "linear" else keys_weights(distances, attrs["cubic_coeff_a"])
    if attrs["exclude_outside"]:
        weights[(positions < 0) | (positions >= old)] = 0
    return positions.clip(0, old - 1), weights / weights.sum(axis=1)[:, None]


def _passes(shape: tuple[int, ...], attrs: Attrs) -> Iterator[tuple[int, Array, Array, Array]]:
    """For each axis that changes: the axis, its taps, and which of its outputs are extrapolated."""
    axes = [axis % len(shape) for axis in attrs["axes"] or range(len(shape))]
    olds, transformation = np.array([shape[axis] for axis in axes]), attrs["coordinate_transformation_mode"]
    crops = transformation == "tf_crop_and_resize"
    regions = np.reshape(attrs["roi"], (2, -1)).T if crops else np.tile([0.0, 1.0], (len(axes), 1))
    if attrs["scales"]:
        scales = np.array(attrs["scales"])
        news = (olds * (regions[:, 1] - regions[:, 0]) * scales).astype(np.float32).astype(int)
    else:
        news = np.array(attrs["sizes"])
        scales = np.where(olds * news > 0, news / olds, 1)
        if (policy := attrs["keep_aspect_ratio_policy"]) != "stretch":
            scales[:] = scales.min() if policy == "not_larger" else scales.max()
            news = (olds * scales + 0.5).astype(int)
    for axis, old, new, scale, region in zip(axes, olds, news, scales, regions, strict=True):
        if new != old or scale != 1 or tuple(region) != (0, 1):
            at = _coordinates(old, new, scale, region, transformation)
            yield axis, *_taps(at, old, scale, attrs), crops & ((at < 0) | (at > old - 1))


@forward("resize")
def resize(x: Array, *, mode: str, extrapolation_value: float, call: Call) -> Array:
    passes = list(_passes(x.shape, call.attrs))
    result = x.copy() if is_float(x.dtype) or mode == "nearest" or not passes else x.astype(np.float64)
    for axis, positions, weights, _ in passes:
        read = result.swapaxes(axis, -1)[..., positions]
        result = read[..., 0] if mode == "nearest" else (read * weights.astype(read.dtype)).sum(axis=-1)
        result = result.swapaxes(axis, -1)
    for axis, _, _, outside in passes:
        if outside.any():
            result.swapaxes(axis, -1)[..., outside] = extrapolation_value
    return result


@backward("resize")
def resize_backward(cotangent: Array, x: Array, *, call: Call) -> Array:
    gradient = cotangent.copy()
    for axis, positions, weights, outside in _passes(x.shape, call.attrs):
        matrix = np.zeros((len(positions), x.shape[axis]))
        np.add.at(matrix, (np.arange(len(positions))[:, None], positions), weights)
        matrix[outside] = 0
        gradient = (gradient.swapaxes(axis, -1) @ matrix.astype(x.dtype)).swapaxes(axis, -1)
    return gradient
