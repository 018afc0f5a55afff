"""A hint for operators whose standard names the dtype that a stage is computed in."""

from typing import Any

import numpy as np

from opconform.bounds.steps import step
from opconform.bounds.tracked import Tracked, peak


def computed_in(x: Any, dtype: str) -> Any:
    """x, cast to a float dtype whose rounding then holds for each step that has it as the first operand.

    No standard says how a gradient is computed, so there a wider dtype is not insisted on.
    """
    if not isinstance(x, Tracked) or not x.precision.step:
        return x
    precision = x.precision.for_dtype(dtype)
    if precision.bits >= x.precision.bits:
        return x if precision.backward else Tracked(x.value, x.error, precision, x.in_range, x.coherence).in_place_of(x)
    narrow = Tracked(x.value, x.error, precision, x.in_range and peak(np.abs(x.value)) <= precision.huge)
    carried = x.errors + precision.within(precision.subnormal) * np.isfinite(x.value)
    return step(x.value, [narrow], [(carried, x.coherence)], 1, underflows=True).in_place_of(x)
