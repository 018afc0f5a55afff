"""Comparisons, logic, and operators on the bits of integers."""

from functools import partial
from typing import Literal

import numpy as np

from opconform.core.case import Source
from opconform.core.dtypes import ALL, FLOATS, INTEGERS, NUMBERS, integer_range, item_size
from opconform.ops.decorator import operator
from opconform.ops.definition import Exact, Input, Output, Setting, Tensor
from opconform.ops.families.arithmetic.basic import SHIFT, close_pairs, telling_scalars
from opconform.ops.families.elementwise import BROADCASTING, ELEMENTWISE

# The first dtype gets the sweeps in which the dtype plays no part.
_INT32_FIRST = sorted(INTEGERS, key=lambda dtype: dtype != "int32")
_ANY_BITS = Input(domain=lambda setting: integer_range(setting.dtype))


def _few_values(setting: Setting) -> Source:
    """So few that equal pairs are common."""
    return Source(
        "choice", (-1.5, 0, 1) if setting.dtype in FLOATS else (0, 1) if setting.dtype == "bool" else (0, 1, 9)
    )


_comparison = partial(
    operator,
    dtypes=NUMBERS,
    inputs=dict.fromkeys("ab", Input(domain=_few_values)),
    outputs=[Output("out", "bool")],
    accuracy=Exact(),
    family=BROADCASTING,
    sweeps={"close": close_pairs, "scalars": telling_scalars},
)
_on_bits = partial(operator, dtypes=["bool"], accuracy=Exact(), family=BROADCASTING)
_logical = partial(_on_bits, sweeps={"scalars": telling_scalars})
_bitwise = partial(_on_bits, dtypes=_INT32_FIRST, inputs=dict.fromkeys("ab", _ANY_BITS))


@_comparison(dtypes=ALL)
def equal(a: Tensor, b: Tensor) -> Tensor:
    """Whether a = b."""
    return a == b


@_comparison()
def less(a: Tensor, b: Tensor) -> Tensor:
    """Whether a < b."""
    return a < b


@_comparison()
def less_or_equal(a: Tensor, b: Tensor) -> Tensor:
    """Whether a ≤ b."""
    return a <= b


@_comparison()
def greater(a: Tensor, b: Tensor) -> Tensor:
    """Whether a > b."""
    return a > b


@_comparison()
def greater_or_equal(a: Tensor, b: Tensor) -> Tensor:
    """Whether a ≥ b."""
    return a >= b


@_logical()
def and_(a: Tensor, b: Tensor) -> Tensor:
    """Whether both are true."""
    return a & b


@_logical()
def or_(a: Tensor, b: Tensor) -> Tensor:
    """Whether either is true."""
    return a | b


@_logical()
def xor(a: Tensor, b: Tensor) -> Tensor:
    """Whether just one is true."""
    return a != b


@_on_bits(family=ELEMENTWISE)
def not_(x: Tensor) -> Tensor:
    """Whether x is false."""
    return ~x


@_bitwise()
def bitwise_and(a: Tensor, b: Tensor) -> Tensor:
    """The bits that both have."""
    return a & b


@_bitwise()
def bitwise_or(a: Tensor, b: Tensor) -> Tensor:
    """The bits that either has."""
    return a | b


@_bitwise()
def bitwise_xor(a: Tensor, b: Tensor) -> Tensor:
    """The bits that just one has."""
    return a ^ b


@_bitwise(family=ELEMENTWISE, inputs={"x": _ANY_BITS})
def bitwise_not(x: Tensor) -> Tensor:
    """x with every bit flipped."""
    return ~x


@_bitwise(
    family=SHIFT,
    inputs={"x": _ANY_BITS, "y": Input(domain=lambda setting: (0, 8 * item_size(setting.dtype) - 1))},
    vary=[{"direction": "LEFT"}, {"direction": "RIGHT"}],
)
def bit_shift(x: Tensor, y: Tensor, *, direction: Literal["LEFT", "RIGHT"]) -> Tensor:
    """x shifted by y bits. An amount that is negative, or the width or more, leaves only copies of the fill bit."""
    within = (y >= 0) & (y < 8 * x.itemsize)
    amount = np.where(within, y, 0)
    if direction == "LEFT":
        return np.where(within, x << amount, 0)
    return np.where(within, x >> amount, -(x < 0).astype(x.dtype))
