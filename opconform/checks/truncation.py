"""Finds a 16-bit result that was cut off and not rounded, which can hide within the allowance of a long formula."""

import numpy as np

from opconform.checks.expectation import Expectation
from opconform.core.dtypes import FORMATS, Array, widen

_SAMPLE = 4096
# So many distinct values that round up must all but never have done so. Rounding to nearest on the way to a result
# can miss by a unit, but not downward each time.
_FEWEST_WITNESSES = 64
_SHARE_CUT_OFF = 0.98


def is_truncated(got: Array, expectation: Expectation) -> bool:
    if (
        got.size < _FEWEST_WITNESSES
        or got.itemsize != 2
        or expectation.dtype not in FORMATS
        or expectation.allowance is None
    ):
        return False
    limits = FORMATS[expectation.dtype]
    with np.errstate(all="ignore"):
        size = np.abs(widen(expectation.values.reshape(-1)[:_SAMPLE]))
        spacing = limits.spacing(size)
        below, fraction = np.divmod(size, spacing)
        judged = np.isfinite(expectation.allowance.reshape(-1)[:_SAMPLE])
        rounds_up = judged & (fraction > 0.6 * spacing) & (size > limits.smallest_normal) & (size < limits.largest)
        cut_off = (np.abs(widen(got.reshape(-1)[:_SAMPLE])) == below * spacing)[rounds_up]
    enough = cut_off.size >= _FEWEST_WITNESSES and cut_off.mean() >= _SHARE_CUT_OFF
    return bool(enough and np.unique(below[rounds_up]).size >= _FEWEST_WITNESSES / 2)
