"""Where resize samples each axis, with what weights, and how sure a kernel that works in float32 can be of both."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opconform.core.dtypes import Array, Shape, float_format
from opconform.ops.definition import Attrs
from opconform.ops.interpolation import cubic, triangle

# Scales are float32 whatever the data is, and so, in most kernels, are coordinates and weights.
_STEP = 2 * float_format("float32").roundoff
_COORDINATE_STEPS = 3
# The terms of the cubic's outer piece reach 48·|a|, and cancel.
_CUBIC_STEPS = 32

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def _is_power_of_two(number: float) -> bool:
    return math.frexp(abs(number))[0] in (0.0, 0.5)


@dataclass(frozen=True)
class Resampling:
    """One axis, from `length` elements to `count`. `start` and `end` are its region of interest."""

    axis: int
    length: int
    count: int
    scale: float
    start: float
    end: float
    attrs: Attrs

    @property
    def _transformation(self) -> str:
        return str(self.attrs["coordinate_transformation_mode"])

    @property
    def is_identity(self) -> bool:
        return (self.count, self.scale, self.start, self.end) == (self.length, 1, 0, 1)

    def _line(self) -> tuple[list[float], float]:
        """The terms that add up to the first coordinate, and the distance to the next."""
        last, step = self.length - 1, 1 / self.scale
        match self._transformation:
            case "asymmetric":
                return [0.0], step
            case "pytorch_half_pixel" if self.count == 1:
                return [0.0], 0.0
            case "tf_crop_and_resize" if self.count == 1:
                return [self.start * last / 2, self.end * last / 2], 0.0
            case "align_corners" | "tf_crop_and_resize":
                return [self.start * last], (self.end - self.start) * last / max(self.count - 1, 1)
            case "half_pixel_symmetric":
                return [self.length / 2, -self.count * step / 2, step / 2, -0.5], step
        return [step / 2, -0.5], step

    @cached_property
    def coordinates(self) -> Array:
        terms, step = self._line()
        return sum(terms) + np.arange(self.count) * step

    @cached_property
    def doubt(self) -> Array:
        """How far off each coordinate may be: not at all where every way to compute it is exact."""
        terms, step = self._line()
        whole = self._transformation != "half_pixel_symmetric" or self.count * step == self.length
        exact = whole and _is_power_of_two(step) and all((term * 256).is_integer() for term in terms)
        sizes = sum(map(abs, terms)) + np.arange(self.count) * abs(step)
        return sizes * (0.0 if exact and sizes.max(initial=0) < 2**15 else _COORDINATE_STEPS * _STEP)

    def _is_outside(self, at: Array) -> Array:
        return ((at < 0) | (at > self.length - 1)) & (self._transformation == "tf_crop_and_resize")

    @property
    def outside(self) -> Array:
        # Rounding in float64 must not push the last coordinate over the end.
        return self._is_outside(self.coordinates - self.doubt * 2.0**-20)

    def _nearest(self, at: Array) -> Array:
        return np.asarray(np.clip(_ROUNDINGS[self.attrs["nearest_mode"]](at), 0, self.length - 1), np.int64)

    @property
    def nearest(self) -> Array:
        return self._nearest(self.coordinates.round(10))

    @property
    def undecided(self) -> Array:
        """Where rounding the coordinate could pick another neighbour, or the other side of the edge."""
        low, high = self.coordinates - self.doubt, self.coordinates + self.doubt
        other_neighbour = (self._nearest(low) != self._nearest(high)) & (self.attrs["mode"] == "nearest")
        return np.asarray(other_neighbour | (self._is_outside(low) != self._is_outside(high)))

    @property
    def contested(self) -> Array:
        """Which inputs an undecided output may read."""
        ends = [self.coordinates[self.undecided] + side * self.doubt[self.undecided] for side in (-1, 1)]
        read = list(map(self._nearest, ends)) if self.attrs["mode"] == "nearest" else self.neighbours[self.undecided]
        return np.isin(np.arange(self.length), read)

    @property
    def stretch(self) -> float:
        return max(1.0, 1 / self.scale) if self.attrs["antialias"] else 1.0

    @cached_property
    def _neighbours(self) -> Array:
        """For each output, all positions that its filter may cover, inside the axis or not."""
        reach = math.ceil((2 if self.attrs["mode"] == "cubic" else 1) * self.stretch)
        return np.rint(self.coordinates).astype(np.int64)[:, None] + np.arange(-reach, reach + 1)

    @property
    def neighbours(self) -> Array:
        return np.clip(self._neighbours, 0, self.length - 1)

    def _weights(self, at: Array) -> Array:
        offsets = (self._neighbours - at[:, None]) / self.stretch
        weights = cubic(offsets, self.attrs["cubic_coeff_a"]) if self.attrs["mode"] == "cubic" else triangle(offsets)
        if self.attrs["exclude_outside"]:
            weights = weights * (self._neighbours == self.neighbours)
        return np.where(self.outside[:, None], 0.0, weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def weights(self) -> Array:
        return self._weights(self.coordinates)

    @property
    def weight_errors(self) -> Array:
        moved = [np.abs(self._weights(self.coordinates + shift) - self.weights) for shift in (-self.doubt, self.doubt)]
        steps = _CUBIC_STEPS * max(abs(self.attrs["cubic_coeff_a"]), 0.5) if self.attrs["mode"] == "cubic" else 2
        exact = self.stretch == 1 and not self.attrs["exclude_outside"] and not self.doubt.any()
        return np.asarray(np.maximum(*moved) + (self.weights != 0) * (0.0 if exact else steps * _STEP))


def _targets(lengths: list[int], extents: list[float], attrs: Attrs) -> list[tuple[int, float]]:
    """The new length and the scale of each axis that is named."""
    sizes, scales, policy = attrs["sizes"], attrs["scales"], attrs["keep_aspect_ratio_policy"]
    if bool(sizes) == bool(scales):
        raise ValueError("exactly one of scales and sizes must be given")
    if len(sizes or scales) != len(lengths):
        raise ValueError(f"{'sizes' if sizes else 'scales'} must have one entry for each of {len(lengths)} axes")
    if scales:
        if not all(0 < scale < math.inf for scale in scales):
            raise ValueError(f"scales must be positive and finite, not {scales}")
        # The product is a float32, so that 10 × 0.7 is 7.
        return [
            (int(np.float32(n * extent * scale)), scale)
            for n, extent, scale in zip(lengths, extents, scales, strict=True)
        ]
    ratios = [Fraction(size, n) if n else Fraction(1) for size, n in zip(sizes, lengths, strict=True)]
    if policy == "stretch":
        return [(size, float(ratio) or 1.0) for size, ratio in zip(sizes, ratios, strict=True)]
    common = min(ratios) if policy == "not_larger" else max(ratios)
    return [(math.floor(common * n + Fraction(1, 2)), float(common) or 1.0) for n in lengths]


def resamplings(shape: Shape, attrs: Attrs) -> list[Resampling]:
    """One for each axis that changes in any way. Raises ValueError."""
    axes = normalize_axis_tuple(attrs["axes"] or range(len(shape)), len(shape), "axes")
    starts, ends = [0.0] * len(axes), [1.0] * len(axes)
    if attrs["coordinate_transformation_mode"] == "tf_crop_and_resize":
        if len(attrs["roi"] or ()) != 2 * len(axes):
            raise ValueError(f"roi must have a start and an end for each of {len(axes)} axes")
        starts, ends = attrs["roi"][: len(axes)], attrs["roi"][len(axes) :]
    extents = [end - start for start, end in zip(starts, ends, strict=True)]
    targets = _targets([shape[axis] for axis in axes], extents, attrs)
    found = []
    for axis, (count, scale), start, end in zip(axes, targets, starts, ends, strict=True):
        if count < 0 or (count and not shape[axis]):
            raise ValueError(f"axis {axis} cannot be resized from {shape[axis]} to {count}")
        found.append(Resampling(axis, shape[axis], count, scale, start, end, attrs))
    return [it for it in found if not it.is_identity]
