"""What one array should hold, and how far each element may be from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opconform.bounds import Precision
from opconform.core.backend import OutputInfo, output_info
from opconform.core.case import Tolerance
from opconform.core.dtypes import FLOATS, Array, float_format, integer_range, numpy_dtype, round_to, widen


@dataclass(slots=True)
class Expectation:
    """`values` are float64 for a float dtype, or already rounded to it where they are exact; otherwise of the dtype.

    `allowance` is None for all zeros, and infinite where an element is not judged.
    """

    name: str
    dtype: str
    values: Array
    allowance: Array | None
    signed_zeros: bool = False

    @property
    def info(self) -> OutputInfo:
        return output_info(self.name, self.dtype, self.values.shape)

    def with_tolerance(self, tolerance: Tolerance, base: Array | None) -> "Expectation":
        """A user's allowance, on top of `base`, which holds what is not about rounding: kinks, and silence."""
        size = np.nan_to_num(np.abs(self.values.astype(np.float64)), posinf=0.0)
        unit = float_format(self.dtype).spacing(size) if self.dtype in FLOATS else 0.0
        allowance = tolerance.atol + tolerance.rtol * size + tolerance.ulp * unit + (0.0 if base is None else base)
        if self.dtype in FLOATS:
            # A tolerance of 0 asks for the nearest value of the dtype, not for digits that it lacks.
            allowance = np.fmax(allowance, _storing_error(widen(self.values), self.dtype))
        return replace(self, allowance=np.asarray(allowance), signed_zeros=False)


@dataclass(slots=True)
class Expected:
    """The arrays of one call, and how they and their allowances were found."""

    arrays: Sequence[Expectation]
    method: str
    by_tolerance: bool = False


def allowance_from_bound(values: Array, bound: Array, dtype: str, precision: Precision) -> Array:
    """Turns a bound into an allowance: the last step gets one rounding, not two, and the result may underflow."""
    if dtype not in FLOATS:
        return bound
    allowance = bound - np.fmin(np.abs(values) * (precision.step / 2), np.minimum(bound * 0.5, precision.huge))
    underflow = float_format(dtype).smallest_subnormal / 2
    if bound.all():
        return np.asarray(allowance + underflow)
    # An exact result, such as a constant, must still be rounded to the dtype.
    return np.asarray(np.fmax(allowance, _storing_error(values, dtype)) + (bound > 0) * underflow)


def _storing_error(values: Array, dtype: str) -> Array:
    stored = widen(round_to(values, dtype))
    return np.where(np.isfinite(stored), np.abs(stored - values), 0.0)


def in_dtype(values: Any, allowance: Array | None, dtype: str, silent: Any) -> tuple[Array, Array | None]:
    """Converts a result to the form of an Expectation. An integer that the dtype cannot hold is not judged."""
    values = np.asarray(values)
    if dtype in FLOATS:
        values = round_to(values, dtype) if allowance is None else values.astype(np.float64, copy=False)
    elif values.dtype != numpy_dtype(dtype):
        low, high = integer_range(dtype)
        fits = np.asarray((values >= low) & (values < high + 1), bool) | (dtype == "bool")
        if not fits.all():
            values, silent = np.where(fits, values, 0), ~fits if silent is None else ~fits | silent
        values = values.astype(numpy_dtype(dtype))
    if silent is not None and np.any(silent):
        allowance = np.where(np.broadcast_to(silent, values.shape), np.inf, 0.0 if allowance is None else allowance)
    return values, allowance
