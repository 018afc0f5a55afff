"""Roots, exponentials, logarithms, and the trigonometric and hyperbolic functions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy

from opconform_numpy.table import Array, backward, forward

# Each function, and its derivative.
_FUNCTIONS: dict[str, tuple[Callable[[Array], Any], Callable[[Array], Any]]] = {
    "sqrt": (np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "rsqrt": (lambda x: 1 / np.sqrt(x), lambda x: -0.5 / np.sqrt(x) / x),
    "exp": (np.exp, np.exp),
    "expm1": (np.expm1, np.exp),
    "log": (np.log, np.reciprocal),
    "log1p": (np.log1p, lambda x: 1 / (1 + x)),
    "erf": (lambda x: scipy.special.erf(x), lambda x: 2 / math.sqrt(math.pi) * np.exp(-x * x)),
    "sin": (np.sin, np.cos),
    "cos": (np.cos, lambda x: -np.sin(x)),
    "tan": (np.tan, lambda x: 1 + np.tan(x) ** 2),
    "asin": (np.arcsin, lambda x: 1 / np.sqrt((1 - x) * (1 + x))),
    "acos": (np.arccos, lambda x: -1 / np.sqrt((1 - x) * (1 + x))),
    "atan": (np.arctan, lambda x: 1 / (1 + x * x)),
    "sinh": (np.sinh, np.cosh),
    "cosh": (np.cosh, np.sinh),
    "tanh": (np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "asinh": (np.arcsinh, lambda x: 1 / np.hypot(x, 1)),
    "acosh": (np.arccosh, lambda x: 1 / (np.sqrt(x - 1) * np.sqrt(x + 1))),
    "atanh": (np.arctanh, lambda x: 1 / ((1 - x) * (1 + x))),
}


def _chained(derivative: Callable[[Array], Any], cotangent: Array, x: Array) -> Any:
    return cotangent * derivative(x)


for _op, (_function, _derivative) in _FUNCTIONS.items():
    forward(_op, floats_only=True)(_function)
    backward(_op)(partial(_chained, _derivative))

forward("atan2", floats_only=True)(np.arctan2)
forward("logaddexp", floats_only=True)(np.logaddexp)


@backward("atan2")
def atan2_backward(g: Array, a: Array, b: Array) -> tuple[Array, Array]:
    radius = np.hypot(a, b)
    return g * (b / radius / radius), -g * (a / radius / radius)


@backward("logaddexp")
def logaddexp_backward(g: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return g / (1 + np.exp(b - a)), g / (1 + np.exp(a - b))
