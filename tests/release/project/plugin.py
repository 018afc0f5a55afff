"""Operators that use each argument of `operator` that the manual lists."""

import numpy as np

from opconform import Input, Output, operator


@operator(
    name="relu6",
    family="elementwise",
    accuracy="exact",
    dtypes=["float32", "int8"],
    points=[0, 6],
    silent=lambda x: x != x,
    differentiable=False,
)
def capped(x):
    """x limited to [0, 6]."""
    return np.minimum(np.maximum(x, 0), 6)


@operator(
    inputs={"weight": Input(domain=(0.5, 2))},
    outputs=["total", Output("positive", dtype="bool")],
    vary=[{}, {"axis": 0}],
)
def weighted_sum(x, weight, bias=None, *, axis: int = -1):
    """The sum of x times weight along an axis, and where the weight is positive."""
    total = np.sum(x * weight, axis)
    return total if bias is None else total + bias, weight > 0
