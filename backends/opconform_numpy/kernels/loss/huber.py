"""Huber's loss."""

import numpy as np

from opconform_numpy.table import Array, backward, forward


@forward("huber_loss", floats_only=True)
def huber_loss(x: Array, y: Array, *, delta: float) -> tuple[Array, Array]:
    if x.shape != y.shape:
        raise ValueError(f"x has shape {x.shape}, and y {y.shape}")
    residual = y - x
    size = np.abs(residual)
    return np.where(size <= delta, 0.5 * residual * residual, delta * (size - 0.5 * delta)), residual


@backward("huber_loss")
def huber_loss_backward(cotangent: Array, x: Array, y: Array, *, delta: float) -> tuple[Array, Array]:
    gradient = cotangent * np.clip(y - x, -delta, delta)
    return -gradient, gradient
