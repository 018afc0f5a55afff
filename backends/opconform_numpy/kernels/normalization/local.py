"""Operators that divide by the size of a line, or of a window of channels."""

import numpy as np

from opconform_numpy.table import Array, backward, forward


def _length(x: Array, axis: int, p: int) -> Array:
    length = np.linalg.norm(x, p, axis, keepdims=True)
    return np.where(length == 0, 1, length)


@forward("lp_normalization")
def lp(x: Array, *, axis: int, p: int) -> Array:
    return np.asarray(x / _length(x, axis, p))


@backward("lp_normalization")
def lp_backward(cotangent: Array, x: Array, *, axis: int, p: int) -> Array:
    length = _length(x, axis, p)
    unit = x / length
    slope = np.sign(x) if p == 1 else unit
    return np.asarray((cotangent - slope * (cotangent * unit).sum(axis, keepdims=True)) / length)


def _window_sums(terms: Array, before: int, after: int) -> Array:
    sums = terms.copy()
    for shift in range(1, min(max(before, after), terms.shape[1]) + 1):
        if shift <= before:
            sums[:, shift:] += terms[:, :-shift]
        if shift <= after:
            sums[:, :-shift] += terms[:, shift:]
    return sums


def _base(x: Array, size: int, alpha: float, bias: float) -> Array:
    return bias + alpha / size * _window_sums(x * x, (size - 1) // 2, size // 2)


@forward("lrn")
def lrn(x: Array, *, size: int, alpha: float, beta: float, bias: float) -> Array:
    return np.asarray(x * _base(x, size, alpha, bias) ** -beta)


@backward("lrn")
def lrn_backward(cotangent: Array, x: Array, *, size: int, alpha: float, beta: float, bias: float) -> Array:
    base = _base(x, size, alpha, bias)
    direct = cotangent * base**-beta
    through_windows = _window_sums(direct * x / base, size // 2, (size - 1) // 2)
    return np.asarray(direct - 2 * alpha * beta / size * x * through_windows)
