"""Roots, exponentials, logarithms, and the trigonometric and hyperbolic functions."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy

from opconform.core.dtypes import float_format
from opconform.ops.decorator import operator
from opconform.ops.definition import Input, Operator, Tensor
from opconform.ops.draft import Draft
from opconform.ops.families.derived import without_gradients
from opconform.ops.families.edges import drawn, edge, neighbours
from opconform.ops.families.elementwise import BROADCASTING, ELEMENTWISE, EXPONENTIAL, in_body_and_tail


def _quarter_turns(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Beside a multiple of π/2, the result is made of what reducing the argument leaves over."""
    for name, counts in (("quarter-turns", range(-8, 9)), ("many-turns", (29, 113, 226, 710, 1420, -10_000, 33_102))):
        angles = neighbours([count * math.pi / 2 for count in counts], dtype)
        yield in_body_and_tail(operator, name, [[angle] for angle in angles])


def _alike_in_size(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Both operands count only where they are close, and there the squares or exponentials may leave the range."""
    limits = float_format(dtype)
    small, large = math.sqrt(limits.smallest_normal), math.sqrt(limits.largest)
    judged = dtype == "float16"  # whose kernels have float32's range to work in
    for name, sizes in (("both-small", (small / 64, small * 16)), ("both-large", (large / 16, large * 64))):
        yield edge(operator, name, (259,), inputs=dict.fromkeys("ab", drawn("magnitudes", sizes)), grad=judged)
    for name, centre in (("both-high", 1000.0), ("both-low", -1000.0)):
        yield edge(operator, name, (259,), inputs=dict.fromkeys("ab", drawn("normal", (centre, 4))), grad=True)


_of_positive = partial(operator, family=ELEMENTWISE, inputs={"x": Input(domain=(0.01, 8))})
_of_fraction = partial(
    operator, family=without_gradients(ELEMENTWISE, "big"), inputs={"x": Input(domain=(-0.99, 0.99))}, points=(-1, 1)
)
_of_angle = partial(operator, family=ELEMENTWISE, inputs={"x": Input(domain=(-7, 7))}, sweeps={"turns": _quarter_turns})
_exponential = partial(operator, family=EXPONENTIAL, inputs={"x": Input(domain=(-5, 5))})
_of_two = partial(operator, family=BROADCASTING, sweeps={"alike": _alike_in_size})


@_of_positive()
def sqrt(x: Tensor) -> Tensor:
    """The square root."""
    return np.sqrt(x)


@_of_positive()
def rsqrt(x: Tensor) -> Tensor:
    """The reciprocal of the square root."""
    return 1 / np.sqrt(x)


@_exponential()
def exp(x: Tensor) -> Tensor:
    """e to the power x."""
    return np.exp(x)


@_exponential()
def expm1(x: Tensor) -> Tensor:
    """exp(x) − 1, accurate near zero too."""
    return np.expm1(x)


@_of_positive(points=[1])
def log(x: Tensor) -> Tensor:
    """The natural logarithm."""
    return np.log(x)


@operator(family=ELEMENTWISE, inputs={"x": Input(domain=(-0.9, 4))}, points=[-1])
def log1p(x: Tensor) -> Tensor:
    """log(1 + x), accurate near zero too."""
    return np.log1p(x)


@_exponential()
def erf(x: Tensor) -> Tensor:
    """The error function."""
    return scipy.special.erf(x)


@_of_angle()
def sin(x: Tensor) -> Tensor:
    """The sine."""
    return np.sin(x)


@_of_angle()
def cos(x: Tensor) -> Tensor:
    """The cosine."""
    return np.cos(x)


@_of_angle()
def tan(x: Tensor) -> Tensor:
    """The tangent."""
    return np.tan(x)


@_of_fraction()
def asin(x: Tensor) -> Tensor:
    """The inverse sine."""
    return np.arcsin(x)


@_of_fraction()
def acos(x: Tensor) -> Tensor:
    """The inverse cosine."""
    return np.arccos(x)


@operator(family=ELEMENTWISE)
def atan(x: Tensor) -> Tensor:
    """The inverse tangent."""
    return np.arctan(x)


@_exponential()
def sinh(x: Tensor) -> Tensor:
    """The hyperbolic sine."""
    return np.sinh(x)


@_exponential()
def cosh(x: Tensor) -> Tensor:
    """The hyperbolic cosine."""
    return np.cosh(x)


@_exponential()
def tanh(x: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return np.tanh(x)


@operator(family=ELEMENTWISE)
def asinh(x: Tensor) -> Tensor:
    """The inverse hyperbolic sine."""
    return np.arcsinh(x)


@operator(
    family=without_gradients(ELEMENTWISE, "nan", "inf", "zeros", "subnormal", "small"),
    inputs={"x": Input(domain=(1.01, 8))},
    points=[1],
)
def acosh(x: Tensor) -> Tensor:
    """The inverse hyperbolic cosine."""
    return np.arccosh(x)


@_of_fraction()
def atanh(x: Tensor) -> Tensor:
    """The inverse hyperbolic tangent."""
    return np.arctanh(x)


@_of_two()
def atan2(a: Tensor, b: Tensor) -> Tensor:
    """The angle of the point with ordinate a and abscissa b, from −π to π."""
    return np.arctan2(a, b)


@_of_two()
def logaddexp(a: Tensor, b: Tensor) -> Tensor:
    """log(exp(a) + exp(b))."""
    return np.logaddexp(a, b)
