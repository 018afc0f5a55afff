"""Scaling to unit length, as Paddle defines it."""

import numpy as np

from opconform.ops.definition import Output, Tensor, operator
from opconform.ops.families.along_axis import ALONG_AXIS, axis_in_range


@operator(
    outputs=("out", Output("norm", differentiable=False)),
    family=ALONG_AXIS,
    vary=[{}, {"epsilon": 1e-6}, {"epsilon": 0.5}, {"epsilon": 0}],
    validate=axis_in_range,
)
def norm(x: Tensor, *, axis: int = -1, epsilon: float = 1e-10) -> tuple[Tensor, Tensor]:
    """Scale x to unit length along an axis."""
    length = np.sqrt(np.sum(x * x, axis, keepdims=True) + epsilon)
    return x / length, length
