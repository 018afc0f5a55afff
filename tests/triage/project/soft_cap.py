"""An operator with nothing but a reference."""

from typing import Literal

import numpy as np

from opconform import operator


@operator(dtypes=("float32", "float64"))
def soft_cap(x, *, cap: float = 30.0, side: Literal["both", "upper"] = "both"):
    if cap <= 0:
        raise ValueError("cap must be above 0")
    capped = cap * np.tanh(x / cap)
    return capped if side == "both" else np.where(x > 0, capped, x)
