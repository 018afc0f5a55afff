"""Paddle's function for each operator."""

from typing import Any

import paddle

from opconform_frameworks import Table, require

row = Table()

# For composed rows. In float16 their intermediates would overflow, which is no fault of any kernel.
WIDE_RANGE = ("bfloat16", "float32", "float64")


def paddle_dtype(name: str) -> Any:
    require(name != "uint16", "Paddle takes uint16 for bfloat16")
    return getattr(paddle, name)
