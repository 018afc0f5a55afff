"""Activations, and softmax."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_torch.rows import WIDE_RANGE, row

row.direct({op: f"torch.nn.functional.{op}" for op in ("mish", "relu", "sigmoid", "softsign")})
row.direct({"log_sigmoid": "torch.nn.functional.logsigmoid", "hard_swish": "torch.nn.functional.hardswish"})

_SELU = (1.6732631921768188, 1.0507010221481323)


@row("softplus")
def softplus(x: Tensor) -> Tensor:
    # Above the threshold it is defined to return x, and the default of 20 drops a term that float64 can hold.
    return functional.softplus(x, threshold=40 if x.dtype == torch.float64 else 20)


@row("elu")
def elu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.elu(x, alpha)


@row("selu")
def selu(x: Tensor, *, alpha: float, gamma: float) -> Tensor:
    # The standard's constants are these rounded to float32. Both functions run the kernel of elu.
    if (alpha, gamma) == _SELU and x.dtype != torch.float64:
        return functional.selu(x)
    return torch.ops.aten.elu(x, alpha, gamma)


@row("celu")
def celu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.celu(x, alpha)


@row("swish")
def swish(x: Tensor, *, alpha: float) -> Tensor:
    require(alpha == 1, "silu has no alpha")
    return functional.silu(x)


@row("gelu")
def gelu(x: Tensor, *, approximate: str) -> Tensor:
    return functional.gelu(x, approximate=approximate)


@row("swiglu", dtypes=WIDE_RANGE, composed=True)
def swiglu(a: Tensor, b: Tensor, *, alpha: float) -> Tensor:
    return swish(a, alpha=alpha) * b


@row("geglu", dtypes=WIDE_RANGE, composed=True)
def geglu(a: Tensor, b: Tensor, *, approximate: str) -> Tensor:
    return functional.gelu(a, approximate=approximate) * b


@row("leaky_relu")
def leaky_relu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.leaky_relu(x, alpha)


@row("prelu")
def prelu(x: Tensor, slope: Tensor) -> Tensor:
    """PyTorch has one slope for each channel, so the axes along which the slope varies are made the channels."""
    if slope.numel() == 1:
        return functional.prelu(x, slope.reshape(1))
    lengths = (1,) * (x.ndim - slope.ndim) + slope.shape
    varying = [axis for axis, length in enumerate(lengths) if length != 1]
    if varying == [1]:
        return functional.prelu(x, slope.flatten())
    first, last = varying[0], varying[-1] + 1
    require(lengths[first:last] == x.shape[first:last], "prelu has slopes along one axis")
    by_channel = x.reshape(math.prod(x.shape[:first]), slope.numel(), math.prod(x.shape[last:]))
    return functional.prelu(by_channel, slope.flatten()).reshape(x.shape)


@row("thresholded_relu")
def thresholded_relu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.threshold(x, alpha, 0)


@row("shrink", dtypes=FLOATS)
def shrink(x: Tensor, *, bias: float, lambd: float) -> Tensor:
    require(bias in (0, lambd), "hardshrink has a bias of 0, and softshrink one of lambd")
    return functional.softshrink(x, lambd) if bias else functional.hardshrink(x, lambd)


@row("hard_sigmoid", dtypes=("bfloat16", "float16", "float32"))
def hard_sigmoid(x: Tensor, *, alpha: float, beta: float) -> Tensor:
    """alpha is rounded to float32, so in float64 it is not PyTorch's sixth."""
    require(math.isclose(alpha, 1 / 6, rel_tol=2**-24) and beta == 0.5, "hardsigmoid has alpha 1/6 and beta 1/2")
    return functional.hardsigmoid(x)


@row("softmax")
def softmax(x: Tensor, *, axis: int) -> Tensor:
    return torch.softmax(x, axis)


@row("log_softmax")
def log_softmax(x: Tensor, *, axis: int) -> Tensor:
    return torch.log_softmax(x, axis)
