"""Joining tensors."""

import numpy as np

from opconform_numpy.refusals import require_one_dtype
from opconform_numpy.table import Array, backward, forward


@forward("concat", widen=False)
def concat(*inputs: Array, axis: int) -> Array:
    require_one_dtype(inputs)
    return np.concatenate(inputs, axis)


@backward("concat", widen=False)
def concat_backward(cotangent: Array, *inputs: Array, axis: int) -> list[Array]:
    return np.split(cotangent, np.cumsum([x.shape[axis] for x in inputs])[:-1], axis)
