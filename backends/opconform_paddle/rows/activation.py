"""Activations, and softmax."""

import math

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_paddle.rows import WIDE_RANGE, row

row.direct({op: f"paddle.nn.functional.{op}" for op in ("log_sigmoid", "relu", "sigmoid", "softsign")})
row.direct({op: f"paddle.nn.functional.{op.replace('_', '')}" for op in ("hard_swish", "mish")})


@row("softplus")
def softplus(x: Tensor) -> Tensor:
    # Its definition is x beyond the threshold, where float64 would still see the difference at the default of 20.
    return functional.softplus(x, threshold=40) if x.dtype == paddle.float64 else functional.softplus(x)


@row("elu")
def elu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.elu(x, alpha)


@row("selu")
def selu(x: Tensor, *, alpha: float, gamma: float) -> Tensor:
    require(gamma > 1 and alpha >= 0, "Paddle's selu needs a scale above 1, and no negative alpha")
    return functional.selu(x, gamma, alpha)


@row("celu")
def celu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.celu(x, alpha)


@row("swish")
def swish(x: Tensor, *, alpha: float) -> Tensor:
    require(alpha == 1, "Paddle's swish has no alpha")
    return functional.swish(x)


@row("gelu")
def gelu(x: Tensor, *, approximate: str) -> Tensor:
    return functional.gelu(x, approximate == "tanh")


@row("swiglu")
def swiglu(a: Tensor, b: Tensor, *, alpha: float) -> Tensor:
    require(alpha == 1, "Paddle's swiglu has no alpha")
    require(a.shape == b.shape, "Paddle's swiglu takes one shape")
    return functional.swiglu(a, b)


@row("geglu", dtypes=WIDE_RANGE, composed=True)
def geglu(a: Tensor, b: Tensor, *, approximate: str) -> Tensor:
    return paddle.multiply(gelu(a, approximate=approximate), b)


@row("leaky_relu")
def leaky_relu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.leaky_relu(x, alpha)


@row("prelu")
def prelu(x: Tensor, slope: Tensor) -> Tensor:
    """Paddle's slopes run along the channels, so neighbouring axes with slopes are merged into those."""
    lengths = [1] * (x.ndim - slope.ndim) + list(slope.shape)
    sloped = [axis for axis, length in enumerate(lengths) if length != 1]
    require(slope.size, "Paddle's prelu needs a slope")
    if sloped in ([], [1]):
        return functional.prelu(x, slope.reshape([-1]))
    start, stop = sloped[0], sloped[-1] + 1
    require(lengths[start:stop] == x.shape[start:stop], "Paddle's prelu has slopes along one axis")
    merged = x.reshape([math.prod(x.shape[:start]), slope.size, math.prod(x.shape[stop:])])
    return functional.prelu(merged, slope.reshape([-1])).reshape(x.shape)


@row("thresholded_relu")
def thresholded_relu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.thresholded_relu(x, alpha)


@row("shrink", dtypes=FLOATS)
def shrink(x: Tensor, *, bias: float, lambd: float) -> Tensor:
    if bias == 0:
        return functional.hardshrink(x, lambd)
    require(bias == lambd, "softshrink moves x by its threshold")
    return functional.softshrink(x, lambd)


@row("hard_sigmoid")
def hard_sigmoid(x: Tensor, *, alpha: float, beta: float) -> Tensor:
    return functional.hardsigmoid(x, alpha, beta)


@row("softmax")
def softmax(x: Tensor, *, axis: int) -> Tensor:
    return functional.softmax(x, axis)


@row("log_softmax")
def log_softmax(x: Tensor, *, axis: int) -> Tensor:
    return functional.log_softmax(x, axis)
