"""Activations."""

import math
from typing import Any

import numpy as np
import scipy

from opconform_numpy.table import Array, backward, forward

# The tanh form of gelu is x·sigmoid(scale·(x + cubic·x³)).
_GELU_SCALE, _GELU_CUBIC = 2 * math.sqrt(2 / math.pi), 0.044715

forward("relu")(lambda x: np.where(x < 0, 0, x))
backward("relu")(lambda g, x: np.where(x > 0, g, 0))
forward("leaky_relu")(lambda x, *, alpha: x * np.where(x < 0, x.dtype.type(alpha), 1))
backward("leaky_relu")(lambda g, x, *, alpha: np.where(x < 0, g * alpha, g))
forward("prelu")(lambda x, slope: x * np.where(x < 0, slope, 1))
backward("prelu")(lambda g, x, slope: (np.where(x < 0, g * slope, g), g * np.minimum(x, 0)))
forward("thresholded_relu")(lambda x, *, alpha: np.where(x <= alpha, 0, x))
backward("thresholded_relu")(lambda g, x, *, alpha: np.where(x <= alpha, 0, g))
backward("shrink")(lambda g, x, *, lambd: np.where(np.abs(x) > lambd, g, 0))
forward("hard_sigmoid")(lambda x, *, alpha, beta: np.minimum(np.maximum(x * alpha + beta, 0), 1))
backward("hard_sigmoid")(lambda g, x, *, alpha, beta: np.where(np.abs(x * alpha + beta - 0.5) < 0.5, g * alpha, 0))
forward("hard_swish")(lambda x: x * (np.clip(x + 3, 0, 6) / 6))
backward("hard_swish")(lambda g, x: g * np.where(np.abs(x) < 3, x / 3 + 0.5, x > 0))
forward("softsign")(lambda x: x / (np.abs(x) + 1))
backward("softsign")(lambda g, x: g / (np.abs(x) + 1) ** 2)
forward("elu")(lambda x, *, alpha: np.where(x >= 0, x, np.expm1(x) * alpha))
backward("elu")(lambda g, x, *, alpha: np.where(x >= 0, g, g * np.exp(x) * alpha))
forward("selu")(lambda x, *, alpha, gamma: np.where(x > 0, x, np.expm1(x) * alpha) * gamma)
backward("selu")(lambda g, x, *, alpha, gamma: np.where(x > 0, g, g * np.exp(x) * alpha) * gamma)
forward("celu")(lambda x, *, alpha: np.maximum(x, 0) + np.expm1(np.minimum(x, 0) / alpha) * alpha)
backward("celu")(lambda g, x, *, alpha: g * np.exp(np.minimum(x, 0) / alpha))


@forward("shrink")
def shrink(x: Array, *, bias: float, lambd: float) -> Any:
    shift = x.dtype.type(bias)
    return np.select([x < -lambd, x > lambd], [x + shift, x - shift], x.dtype.type(0))


@forward("sigmoid")
def sigmoid(x: Array) -> Any:
    small = np.exp(-np.abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


@forward("softplus")
def softplus(x: Array) -> Any:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


@forward("swish")
def swish(x: Array, *, alpha: float) -> Any:
    return x * sigmoid(x * alpha)


@backward("swish")
def swish_backward(g: Array, x: Array, *, alpha: float) -> Any:
    gate = sigmoid(x * alpha)
    return g * (gate + gate * sigmoid(-x * alpha) * x * alpha)


@backward("mish")
def mish_backward(g: Array, x: Array) -> Any:
    gate = np.tanh(softplus(x))
    return g * (gate + (1 - gate * gate) * sigmoid(x) * x)


def _normal_cdf(x: Array) -> Any:
    return scipy.special.erfc(x * -math.sqrt(0.5)) / 2


def _gelu_logit(x: Array) -> Any:
    return _GELU_SCALE * x * (1 + _GELU_CUBIC * x * x)


@forward("gelu")
def gelu(x: Array, *, approximate: str) -> Any:
    return x * (sigmoid(_gelu_logit(x)) if approximate == "tanh" else _normal_cdf(x))


@backward("gelu")
def gelu_backward(g: Array, x: Array, *, approximate: str) -> Any:
    if approximate != "tanh":
        return g * (_normal_cdf(x) + x * np.exp(x * x / -2) / math.sqrt(2 * math.pi))
    gate, rest = sigmoid(_gelu_logit(x)), sigmoid(-_gelu_logit(x))
    bump = gate * rest * x
    return g * (gate + _GELU_SCALE * (bump + bump * x * x * (3 * _GELU_CUBIC)))


@backward("geglu")
def geglu_backward(g: Array, a: Array, b: Array, *, approximate: str) -> tuple[Array, Array]:
    return gelu_backward(g * b, a, approximate=approximate), g * gelu(a, approximate=approximate)


backward("sigmoid")(lambda g, x: g * sigmoid(x) * sigmoid(-x))
backward("softplus")(lambda g, x: g * sigmoid(x))
forward("log_sigmoid")(lambda x: -softplus(-x))
backward("log_sigmoid")(lambda g, x: g * sigmoid(-x))
forward("mish")(lambda x: x * np.tanh(softplus(x)))
forward("swiglu")(lambda a, b, *, alpha: swish(a, alpha=alpha) * b)
backward("swiglu")(lambda g, a, b, *, alpha: (swish_backward(g * b, a, alpha=alpha), g * swish(a, alpha=alpha)))
forward("geglu")(lambda a, b, *, approximate: gelu(a, approximate=approximate) * b)
