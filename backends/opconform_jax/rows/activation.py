"""The activations of jax.nn."""

import math

from jax import Array, nn

from opconform_frameworks import require
from opconform_jax.rows import row

row.direct({op: f"jax.nn.{op}" for op in ("hard_swish", "log_sigmoid", "mish", "relu", "sigmoid", "softplus")})
row.direct({"softsign": "jax.nn.soft_sign"})


@row("leaky_relu")
def leaky_relu(x: Array, *, alpha: float) -> Array:
    return nn.leaky_relu(x, alpha)


@row("elu")
def elu(x: Array, *, alpha: float) -> Array:
    return nn.elu(x, alpha)


@row("celu")
def celu(x: Array, *, alpha: float) -> Array:
    return nn.celu(x, alpha)


@row("selu", dtypes=("bfloat16", "float16", "float32"))
def selu(x: Array, *, alpha: float, gamma: float) -> Array:
    """The standard's constants are JAX's rounded to float32, so in float64 the two functions differ."""
    usual = math.isclose(alpha, 1.67326324, rel_tol=2**-24) and math.isclose(gamma, 1.05070099, rel_tol=2**-24)
    require(usual, "jax.nn.selu has fixed constants")
    return nn.selu(x)


@row("hard_sigmoid", dtypes=("bfloat16", "float16", "float32"))
def hard_sigmoid(x: Array, *, alpha: float, beta: float) -> Array:
    """alpha is rounded to float32, so in float64 it is not JAX's sixth."""
    require(
        math.isclose(alpha, 1 / 6, rel_tol=2**-24) and beta == 0.5, "jax.nn.hard_sigmoid has alpha 1/6 and beta 1/2"
    )
    return nn.hard_sigmoid(x)


@row("swish")
def swish(x: Array, *, alpha: float) -> Array:
    require(alpha == 1, "jax.nn.silu has alpha 1")
    return nn.silu(x)


@row("gelu")
def gelu(x: Array, *, approximate: str) -> Array:
    return nn.gelu(x, approximate=approximate == "tanh")


@row("softmax")
def softmax(x: Array, *, axis: int) -> Array:
    return nn.softmax(x, axis)


@row("log_softmax")
def log_softmax(x: Array, *, axis: int) -> Array:
    return nn.log_softmax(x, axis)
