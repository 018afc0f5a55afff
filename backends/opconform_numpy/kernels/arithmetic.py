"""Sums, products, quotients and powers."""

from functools import reduce

import numpy as np

from opconform_numpy.table import Array, backward, forward

for _op, _function in {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "neg": np.negative,
    "abs": np.abs,
    "sign": np.sign,
    "reciprocal": np.reciprocal,
}.items():
    forward(_op)(_function)

backward("add")(lambda g, a, b: (g, g))
backward("sub")(lambda g, a, b: (g, -g))
backward("mul")(lambda g, a, b: (g * b, g * a))
backward("div")(lambda g, a, b: (g / b, -(g / b) * (a / b)))
backward("neg")(lambda g, x: -g)
backward("abs")(lambda g, x: g * np.sign(x))
backward("reciprocal")(lambda g, x: -(g / x) / x)
backward("sum")(lambda g, *inputs: [g] * len(inputs))
backward("mean")(lambda g, *inputs: [g / len(inputs)] * len(inputs))


@forward("div")
def div(a: Array, b: Array) -> Array:
    # Without its remainder, a is a multiple of b, and flooring the quotient changes nothing.
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


@forward("mod")
def mod(a: Array, b: Array, *, fmod: int) -> Array:
    remainder: Array = np.fmod(a, b)
    return remainder if fmod else np.where((remainder != 0) & ((remainder < 0) != (b < 0)), remainder + b, remainder)


@backward("mod")
def mod_backward(g: Array, a: Array, b: Array, *, fmod: int) -> tuple[Array, Array]:
    return g, -g * np.rint((a - mod(a, b, fmod=fmod)) / b)


@forward("pow")
def power(x: Array, y: Array) -> Array:
    if y.dtype.kind == "f":
        # With one exponent for all, NumPy would take a square root for 1/2, and give NaN for −∞.
        return np.asarray(np.power(np.where((y == 0.5) & np.isinf(x), np.abs(x), x), y))
    if x.dtype.kind == "f":
        size = np.power(np.abs(x), y.astype(x.dtype))
        return np.asarray(np.where(np.signbit(x) & (y % 2 == 1), -size, size))
    # Unsigned products wrap to the same bits. A negative exponent keeps its parity, which is all that ±1 needs.
    return np.asarray(np.power(x.astype(np.uint64), y.astype(np.uint64)))


@backward("pow")
def power_backward(g: Array, x: Array, y: Array) -> tuple[Array, Array]:
    y = y if y.dtype.kind == "f" else y.astype(x.dtype)
    return g * np.where(y == 0, 0, y * x ** (y - 1)), g * np.where(x == 0, 0, x**y * np.log(x))


@forward("sum")
def total(*inputs: Array) -> Array:
    return np.array(reduce(np.add, inputs))


@forward("mean")
def mean(*inputs: Array) -> Array:
    return total(*inputs) / len(inputs)
