"""Softmax and its logarithm."""

import numpy as np

from opconform.ops.catalogue.reduction import exponentials
from opconform.ops.decorator import operator
from opconform.ops.definition import Rounded, Tensor
from opconform.ops.families.along_axis import ALONG_AXIS
from opconform.ops.validation import axis_in_range


def beside_infinity(input: Tensor, *, axis: int) -> Tensor:
    """Beside +inf the standard's formula gives a probability of 0, and its function body NaN."""
    return np.any(np.isposinf(input), axis, keepdims=True) & ~np.isposinf(input)


def minus_log_sum_exp(input: Tensor, *, axis: int) -> Tensor:
    """Kernels that keep the log-sum-exp for the backward pass subtract it whole, rounded at its own size."""
    terms, shift = exponentials(input, (axis,))
    return input - (np.log(np.sum(terms, axis, keepdims=True)) + shift)


@operator(family=ALONG_AXIS, validate=axis_in_range, silent=beside_infinity)
def softmax(input: Tensor, *, axis: int = -1) -> Tensor:
    """The exponentials along an axis, scaled to sum to 1."""
    terms, _ = exponentials(input, (axis,))
    return terms / np.sum(terms, axis, keepdims=True)


@operator(family=ALONG_AXIS, validate=axis_in_range, silent=beside_infinity, accuracy=Rounded(also=[minus_log_sum_exp]))
def log_softmax(input: Tensor, *, axis: int = -1) -> Tensor:
    """The logarithm of softmax."""
    terms, shift = exponentials(input, (axis,))
    return input - shift - np.log(np.sum(terms, axis, keepdims=True))
