"""Running sums and products along an axis."""

import numpy as np

from opconform_numpy.table import Array, backward, forward


def _lines(x: Array, axis: int, reverse: int) -> Array:
    """A view with the axis first, in the order of the scan."""
    lines = x.swapaxes(0, axis)
    return lines[::-1] if reverse else lines


def _accumulate(function: np.ufunc, x: Array, axis: int, exclusive: int, reverse: int) -> Array:
    out = np.full_like(x, function.identity)
    source, target = _lines(x, axis, reverse), _lines(out, axis, reverse)
    target[exclusive:] = function.accumulate(source[:-1] if exclusive else source, dtype=x.dtype)
    return out


@forward("cum_sum")
def cum_sum(x: Array, *, axis: int, exclusive: int, reverse: int) -> Array:
    return _accumulate(np.add, x, axis, exclusive, reverse)


@backward("cum_sum")
def cum_sum_backward(cotangent: Array, x: Array, *, axis: int, exclusive: int, reverse: int) -> Array:
    return _accumulate(np.add, cotangent, axis, exclusive, 1 - reverse)


@forward("cum_prod")
def cum_prod(x: Array, *, axis: int, exclusive: int, reverse: int) -> Array:
    return _accumulate(np.multiply, x, axis, exclusive, reverse)


def _carried_back(weights: Array, links: Array) -> Array:
    """Solves total[i] = weights[i] + links[i] * total[i + 1], without dividing."""
    totals = weights.copy()
    for place in range(len(totals) - 2, -1, -1):
        totals[place] += links[place] * totals[place + 1]
    return totals


@backward("cum_prod")
def cum_prod_backward(cotangent: Array, x: Array, *, axis: int, exclusive: int, reverse: int) -> Array:
    weights = _lines(cotangent, axis, reverse)
    if exclusive:
        weights = np.concatenate([weights[1:], np.zeros_like(weights[:1])])
    gradient = _accumulate(np.multiply, x, axis, 1, reverse)
    _lines(gradient, axis, reverse)[...] *= _carried_back(weights, _lines(x, axis, reverse)[1:])
    return gradient


@forward("log_cum_sum_exp")
def log_cum_sum_exp(x: Array, *, axis: int) -> Array:
    return np.logaddexp.accumulate(x, axis)


@backward("log_cum_sum_exp")
def log_cum_sum_exp_backward(cotangent: Array, x: Array, *, axis: int) -> Array:
    lines = x.swapaxes(0, axis)
    totals = np.logaddexp.accumulate(lines)
    carried = _carried_back(cotangent.swapaxes(0, axis), np.exp(totals[:-1] - totals[1:]))
    return np.asarray(carried * np.exp(lines - totals)).swapaxes(0, axis)
