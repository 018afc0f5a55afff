"""Operators that pick the largest or smallest elements along an axis."""

import numpy as np

from opconform_numpy.table import Array, backward, forward


def _positions(x: Array, axis: int) -> Array:
    return np.indices(x.shape, sparse=True)[axis]


def _position_of(extreme: Array, x: Array, axis: int, keepdims: int, last: int) -> Array:
    hits = np.where(x == extreme, _positions(x, axis), 0 if last else x.shape[axis] - 1)
    return np.asarray((hits.max if last else hits.min)(axis, keepdims=bool(keepdims)))


@forward("arg_max")
def arg_max(x: Array, *, axis: int, keepdims: int, select_last_index: int) -> Array:
    return _position_of(x.max(axis, keepdims=True), x, axis, keepdims, select_last_index)


@forward("arg_min")
def arg_min(x: Array, *, axis: int, keepdims: int, select_last_index: int) -> Array:
    return _position_of(x.min(axis, keepdims=True), x, axis, keepdims, select_last_index)


@forward("hardmax")
def hardmax(x: Array, *, axis: int) -> Array:
    return np.asarray(_positions(x, axis) == x.argmax(axis, keepdims=True)) if x.size else x.copy()


@forward("top_k")
def top_k(x: Array, *, k: int, axis: int, largest: int) -> tuple[Array, Array]:
    positions = np.broadcast_to(_positions(x, axis), x.shape)
    order = np.lexsort((-positions if largest else positions, x), axis)
    indices = (np.flip(order, axis) if largest else order).take(range(k), axis)
    return np.take_along_axis(x, indices, axis), indices


@backward("top_k")
def top_k_backward(cotangent: Array, x: Array, *, k: int, axis: int, largest: int) -> Array:
    gradient = np.zeros_like(x)
    np.put_along_axis(gradient, top_k(x, k=k, axis=axis, largest=largest)[1], cotangent, axis)
    return gradient
