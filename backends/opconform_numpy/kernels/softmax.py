"""Softmax and its logarithm."""

import numpy as np

from opconform_numpy.table import Array, backward, forward


def _below_top(x: Array, axis: int) -> Array:
    return np.asarray(x - x.max(axis, keepdims=True, initial=-np.inf))


@forward("softmax")
def softmax(x: Array, *, axis: int) -> Array:
    weights = np.exp(_below_top(x, axis))
    return np.asarray(weights / weights.sum(axis, keepdims=True))


@backward("softmax")
def softmax_backward(cotangent: Array, x: Array, *, axis: int) -> Array:
    shares = softmax(x, axis=axis)
    return np.asarray(shares * (cotangent - (cotangent * shares).sum(axis, keepdims=True)))


@forward("log_softmax")
def log_softmax(x: Array, *, axis: int) -> Array:
    gaps = _below_top(x, axis)
    return np.asarray(gaps - np.log(np.exp(gaps).sum(axis, keepdims=True)))


@backward("log_softmax")
def log_softmax_backward(cotangent: Array, x: Array, *, axis: int) -> Array:
    return np.asarray(cotangent - softmax(x, axis=axis) * cotangent.sum(axis, keepdims=True))
