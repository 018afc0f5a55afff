"""Finds a 16-bit result that was cut off and not rounded, which can hide within the allowance of a long formula."""

import numpy as np

from opconform.core.dtypes import Array, float_format, widen
from opconform.expected.expectation import Expectation

_SAMPLE = 4096
_FEWEST_WITNESSES = 48
_SHARE_CUT_OFF = 0.995
# A kernel's own float32 error may carry a value across a boundary that is this near, in units in the last place.
_MARGIN = 0.03


def is_truncated(got: Array, expectation: Expectation) -> bool:
    """Whether all but every element is exactly the expected value cut off.

    A correct kernel that rounds a shared term or factor can look the same, if all values have like fractions or like
    significands. So there must be many fractions, and significands from both ends of a binade.
    """
    is_narrow = expectation.dtype in ("float16", "bfloat16")
    if not is_narrow or expectation.values.size < 2 * _FEWEST_WITNESSES or expectation.allowance is None:
        return False
    limits = float_format(expectation.dtype)
    with np.errstate(all="ignore"):
        size = np.abs(widen(expectation.values.reshape(-1)[:_SAMPLE]))
        spacing = limits.spacing(size)
        whole = np.floor(size / spacing)
        fraction = size / spacing - whole
        telling = (np.abs(fraction - 0.5) < 0.5 - _MARGIN) & (size > limits.smallest_normal) & (size < limits.largest)
        telling &= np.isfinite(expectation.allowance.reshape(-1)[:_SAMPLE])
        cut_off = (np.abs(widen(got.reshape(-1)[:_SAMPLE])) == whole * spacing)[telling]
    if not cut_off.size or cut_off.mean() < _SHARE_CUT_OFF:
        return False
    rounds_up = telling & (fraction > 0.5)
    significands = whole[rounds_up] * limits.roundoff
    varied = np.unique(np.rint(fraction[rounds_up] * 1024)).size >= _FEWEST_WITNESSES
    return bool(varied and min(np.sum(significands < 0.6), np.sum(significands > 0.8)) >= _FEWEST_WITNESSES / 6)
