"""Scaling to unit length, as Paddle defines it."""

import numpy as np

from opconform.core.dtypes import float_format
from opconform.ops.decorator import operator
from opconform.ops.definition import Output, Setting, Tensor
from opconform.ops.families.along_axis import ALONG_AXIS
from opconform.ops.validation import axis_in_range


def _length_overflows(x: Tensor, *, axis: int, epsilon: float, setting: Setting) -> tuple[Tensor, None]:
    """A kernel may divide by the length that it stored, which is infinite where the dtype cannot hold it."""
    if setting.dtype == "float64":  # no finite length is too large, so the reference need not run again
        return None, None
    _, length = norm(x, axis=axis, epsilon=epsilon)
    return np.broadcast_to(np.isfinite(length) & (length > float_format(setting.dtype).largest), x.shape), None


@operator(
    outputs=("out", Output("norm", differentiable=False)),
    family=ALONG_AXIS,
    vary=[{}, {"epsilon": 1e-6}, {"epsilon": 0.5}, {"epsilon": 0}],
    validate=axis_in_range,
    silent=_length_overflows,
)
def norm(x: Tensor, *, axis: int = -1, epsilon: float = 1e-10) -> tuple[Tensor, Tensor]:
    """Scale x to unit length along an axis."""
    length = np.sqrt(np.sum(x * x, axis, keepdims=True) + epsilon)
    return x / length, length
