"""A hint for operators whose standard names the dtype that a stage is computed in."""

from typing import Any

import numpy as np

from opconform.bounds.precision import Precision
from opconform.bounds.steps import step
from opconform.bounds.tracked import Tracked, peak
from opconform.core.dtypes import float_format


def computed_in(x: Any, dtype: str) -> Any:
    """x, cast to a float dtype whose rounding then holds for each step that has it as the first operand.

    No standard says how a gradient is computed, so there a wider dtype is not insisted on.
    """
    if not isinstance(x, Tracked) or not x.precision.step:
        return x
    precision = Precision.of([dtype])
    if precision.bits >= x.precision.bits:
        return x if x.precision.backward else Tracked(x.value, x.error, precision, x.in_range, x.node)
    precision = precision.for_gradients() if x.precision.backward else precision
    narrow = Tracked(x.value, x.error, precision, x.in_range and peak(np.abs(x.value)) <= precision.huge)
    cast = step(
        x.value, [narrow], [x.bound + float_format(dtype).smallest_subnormal * np.isfinite(x.value)], 1, underflows=True
    )
    cast.node = x.node
    return cast
