"""Softmax and its logarithm."""

from dataclasses import replace

import numpy as np

from opconform.bounds import plain, stored, uncertain_gradient
from opconform.core.dtypes import Array
from opconform.ops.catalogue.reduction import exponentials
from opconform.ops.decorator import operator
from opconform.ops.definition import Rounded, Tensor
from opconform.ops.families.along_axis import ALONG_AXIS
from opconform.ops.validation import axis_in_range


def beside_infinity(input: Tensor, *, axis: int) -> Tensor:
    """Beside +inf the standard's formula gives a probability of 0, and its function body NaN."""
    return np.any(np.isposinf(input), axis, keepdims=True) & ~np.isposinf(input)


def _log_sum(terms: Tensor, axis: int, exponents: Array) -> Tensor:
    """log Σ terms. A backward kernel gets each term's share back from exp() of a rounded number, this large."""
    steps = np.abs(np.nan_to_num(exponents, posinf=0, neginf=0))
    return np.log(np.sum(uncertain_gradient(terms, steps / 2), axis, keepdims=True))


def minus_log_sum_exp(input: Tensor, *, axis: int, share: float = 1.0) -> Tensor:
    """Kernels that keep the log-sum-exp for the backward pass subtract it whole, rounded at its own size.

    `share` is the rounding of the dtype in which they keep it, over that of the case's.
    """
    terms, shift = exponentials(input, (axis,))
    size = np.abs(np.log(np.sum(plain(terms), axis, keepdims=True)) + shift)
    return input - (_log_sum(terms, axis, 2 * share * size) + shift)


@operator(family=replace(ALONG_AXIS, masked=["input"]), validate=axis_in_range, silent=beside_infinity)
def softmax(input: Tensor, *, axis: int = -1) -> Tensor:
    """The exponentials along an axis, scaled to sum to 1."""
    terms, _ = exponentials(input, (axis,))
    return stored(terms) / np.sum(terms, axis, keepdims=True)


@operator(family=ALONG_AXIS, validate=axis_in_range, silent=beside_infinity, accuracy=Rounded(also=[minus_log_sum_exp]))
def log_softmax(input: Tensor, *, axis: int = -1) -> Tensor:
    """The logarithm of softmax."""
    terms, shift = exponentials(input, (axis,))
    shifted = input - shift
    return shifted - _log_sum(terms, axis, plain(shifted) - np.log(np.sum(plain(terms), axis, keepdims=True)))
