"""Huber's loss, as Paddle defines it."""

from collections.abc import Iterator

import numpy as np

from opconform.bounds import joined, uncertain, uncertain_gradient
from opconform.core.dtypes import float_format
from opconform.ops.decorator import operator
from opconform.ops.definition import Operator, Output, Rounded, Setting, Tensor
from opconform.ops.draft import Draft
from opconform.ops.families.edges import drawn, edge
from opconform.ops.families.elementwise import ELEMENTWISE
from opconform.ops.validation import one_shape


def _no_loss(x: Tensor, y: Tensor, *, delta: float, setting: Setting) -> tuple[Tensor, None]:
    """The residual overflows, and a kernel may compute the loss from the one that it stored; or delta is negative."""
    return (np.isfinite(y - x) & (np.abs(y - x) > float_format(setting.dtype).largest)) | (delta < 0), None


def _in_two_parts(x: Tensor, y: Tensor, *, delta: float, setting: Setting) -> Tensor:
    """Kernels also add a quadratic part to a linear one, and each of the two may be subnormal in the dtype.

    So may the square be, before it is halved. Their backward kernels also take the sign as r / |r|, or scale r by
    delta / |r|.
    """
    size = np.abs(y - x)
    unit = float_format(setting.dtype).smallest_subnormal
    linear = uncertain(delta * (size - delta / 2), by=unit)
    return joined(size <= delta, uncertain(size / 2 * size, by=unit / 4), uncertain_gradient(linear, 1.5))


def _close_inputs(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Expanding the square, or rounding the inputs before the subtraction, loses a small residual."""
    centre = 1 / np.sqrt(float_format(dtype).roundoff)
    yield edge(operator, "close", (131,), inputs=dict.fromkeys("xy", drawn("normal", (float(centre), 0.5))))


@operator(
    outputs=("out", Output("residual", differentiable=False)),
    accuracy=Rounded(also=[_in_two_parts]),
    family=ELEMENTWISE,
    sweeps={"close": _close_inputs},
    vary=[{"delta": 0.7}, {}, {"delta": 0.001}, {"delta": 2.5}, {"delta": 100}],
    points=lambda attrs: (-attrs["delta"], 0, attrs["delta"]),
    validate=one_shape,
    silent=_no_loss,
)
def huber_loss(x: Tensor, y: Tensor, *, delta: float = 1.0) -> tuple[Tensor, Tensor]:
    """Half the squared residual y − x up to delta, and linear beyond it."""
    residual = y - x
    size = np.abs(residual)
    return joined(size <= delta, residual / 2 * residual, delta * (size - delta / 2)), residual
