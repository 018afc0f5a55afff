"""The filters that resize and grid_sample weigh neighbours with."""

import numpy as np

from opconform.bounds import joined
from opconform.ops.definition import Tensor


def triangle(offset: Tensor) -> Tensor:
    """The weight of a sample so far away, in linear interpolation."""
    return np.maximum(1 - np.abs(offset), 0)


def cubic(offset: Tensor, a: float) -> Tensor:
    """The same in Keys' cubic convolution."""
    d = joined(offset < 0, -offset, offset)
    near = ((a + 2) * d - (a + 3)) * d * d + 1
    far = ((a * d - 5 * a) * d + 8 * a) * d - 4 * a
    return joined(d <= 1, near, joined(d < 2, far, 0.0))
