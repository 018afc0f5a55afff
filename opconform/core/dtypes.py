"""The element types, by name, and what each can hold."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Scalar: TypeAlias = bool | int | float

FLOATS = ("float16", "bfloat16", "float32", "float64")
_NARROW_FLOATS = frozenset(FLOATS) - {"float64"}
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
NUMBERS = FLOATS + INTEGERS
ALL = (*NUMBERS, "bool")


@dataclass(frozen=True)
class FloatFormat:
    """The limits of a floating-point dtype. `roundoff` is the largest relative error of one rounding to nearest."""

    bits_of_precision: int
    max_exponent: int
    roundoff: float
    largest: float
    smallest_normal: float
    smallest_subnormal: float

    def spacing(self, values: Array) -> Array:
        """One unit in the last place at each value."""
        _, exponents = np.frexp(np.maximum(np.abs(values), self.smallest_normal))
        return np.asarray(np.ldexp(1.0, exponents - self.bits_of_precision))


@cache
def float_format(name: str) -> FloatFormat:
    import ml_dtypes

    info = ml_dtypes.finfo(numpy_dtype(name))
    limits = map(float, (info.max, info.smallest_normal, info.smallest_subnormal))
    return FloatFormat(int(info.nmant) + 1, int(info.maxexp) - 1, float(info.eps) / 2, *limits)


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        # Importing it teaches NumPy the name. It is slow to import, and most processes never need it.
        import ml_dtypes  # noqa: F401
    return np.dtype(name)


@cache
def name_of(dtype: np.dtype[Any]) -> str:
    """`dtype.name`, which NumPy works out afresh, and slowly, on each use."""
    return dtype.name


def item_size(name: str) -> int:
    return 2 if name == "bfloat16" else numpy_dtype(name).itemsize


@cache
def integer_range(name: str) -> tuple[int, int]:
    """The lowest and the highest value of an integer dtype or of bool."""
    if name == "bool":
        return 0, 1
    limits = np.iinfo(name)
    return int(limits.min), int(limits.max)


def can_hold(name: str, value: Scalar) -> bool:
    """Whether a value survives conversion: exactly for integers, and without overflow for floats."""
    if name in FLOATS:
        if isinstance(value, float) and not math.isfinite(value):
            return True
        return abs(value) <= float_format("float64").largest and bool(np.isfinite(round_to(float(value), name)))
    low, high = integer_range(name)
    return low <= value <= high and value == int(value)


def round_to(values: Any, name: str) -> Array:
    """Convert to a dtype with a single rounding to nearest."""
    with np.errstate(all="ignore"):
        if name == "bfloat16":
            # ml_dtypes goes through float32, which may round a value onto a tie. Those few are rounded directly.
            wide = np.asarray(values, np.float64)
            values = wide.astype(np.float32)
            if (ties := np.asarray(values.view(np.uint32).astype(np.uint16) == 0x8000)).any():
                spacing = float_format(name).spacing(wide[ties])
                values[ties] = np.rint(wide[ties] / spacing) * spacing
        return np.asarray(values, numpy_dtype(name))


def widen(values: Array) -> Array:
    """Floats as float64, and anything else as it is."""
    if name_of(values.dtype) not in _NARROW_FLOATS:
        return values
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return values.astype(np.float64)


def bits_of(array: Array) -> Array:
    """For comparisons in which a NaN equals itself, and the two zeros differ."""
    return array.view(f"u{array.itemsize}")


def index_of(place: int | np.integer[Any], shape: Shape) -> Shape:
    """The index of the element at a place in row-major order."""
    return tuple(map(int, np.unravel_index(place, shape)))
