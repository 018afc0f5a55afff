"""Rounding to whole numbers, and conversion between dtypes."""

from functools import partial
from typing import Literal

import numpy as np

from opconform.core.dtypes import ALL, FLOATS, Array, float_format
from opconform.ops.attributes import DTypeName
from opconform.ops.decorator import operator
from opconform.ops.definition import Exact, Input, Output, Setting, Tensor
from opconform.ops.families.arithmetic.basic import ROUNDING
from opconform.ops.families.conversion.casting import CASTING

_rounding = partial(
    operator, family=ROUNDING, inputs={"x": Input(domain=(-20, 20))}, accuracy=Exact(), differentiable=False
)
_casting = partial(operator, dtypes=ALL, family=CASTING, accuracy=Exact())

# Like `saturate`, it concerns only 8-bit floats.
_RoundMode = Literal["up", "down", "nearest"]


@_rounding()
def ceil(x: Tensor) -> Tensor:
    """The least whole number that is not below x."""
    return np.ceil(x)


@_rounding()
def floor(x: Tensor) -> Tensor:
    """The greatest whole number that is not above x."""
    return np.floor(x)


@_rounding()
def round_(x: Tensor) -> Tensor:
    """The nearest whole number, and the even one at a tie."""
    return np.rint(x)


def _rounded_to_bits(integer: int, bits: int) -> float:
    """Going through float64 would round a wide integer twice."""
    unit = 2 ** max(abs(integer).bit_length() - bits, 0)
    whole, rest = divmod(integer, unit)
    return float((whole + (2 * rest + whole % 2 > unit)) * unit)


def _converted(x: Array, to: str) -> Tensor:
    """A float is left for the check to round to its dtype, and one that no integer dtype holds is not judged."""
    if to == "bool":
        return x != 0
    if x.dtype.kind == "f":
        return x if to in FLOATS else np.trunc(x)
    if to in FLOATS:
        return np.asarray(np.frompyfunc(_rounded_to_bits, 2, 1)(x, float_format(to).bits_of_precision), np.float64)
    return x.astype(to)


@_casting(outputs=[Output("out", lambda setting: setting.attrs["to"])], vary=[{"to": "float16"}])
def cast(x: Tensor, *, to: DTypeName, saturate: Literal[0, 1] = 1, round_mode: _RoundMode = "up") -> Tensor:
    """x as another dtype. Floats round to nearest or lose their fraction, and integers keep their low bits."""
    return _converted(x, to)


@_casting(
    inputs={"target_type": Input(dtype="float32", dtypes=ALL, shape=lambda *_: (1,), differentiable=False)},
    outputs=[Output("out", lambda setting: setting.dtypes["target_type"])],
)
def cast_like(
    x: Tensor, target_type: Tensor, *, saturate: Literal[0, 1] = 1, round_mode: _RoundMode = "up", setting: Setting
) -> Tensor:
    """x cast to the dtype of another tensor."""
    return _converted(x, setting.dtypes["target_type"])
