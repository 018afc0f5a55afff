"""Comparisons, logic, operators on bits, and those that choose among their inputs."""

from functools import reduce
from typing import Any

import numpy as np

from opconform_numpy.table import Array, backward, forward

_FUNCTIONS: dict[str, Any] = {
    "equal": np.equal,
    "less": np.less,
    "less_or_equal": np.less_equal,
    "greater": np.greater,
    "greater_or_equal": np.greater_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "xor": np.logical_xor,
    "not": np.logical_not,
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "bitwise_xor": np.bitwise_xor,
    "bitwise_not": np.invert,
    "where": np.where,
}
for _op, _function in _FUNCTIONS.items():
    forward(_op)(_function)

# NumPy treats an amount out of range as the standard does.
forward("bit_shift")(lambda x, y, *, direction: x << y if direction == "LEFT" else x >> y)
backward("where")(lambda g, condition, x, y: (None, g * condition, g * ~condition))
forward("max")(lambda *inputs: np.max(np.broadcast_arrays(*inputs), axis=0))
backward("max")(lambda g, *inputs: _shared(g, inputs, reduce(np.maximum, inputs)))
forward("min")(lambda *inputs: np.min(np.broadcast_arrays(*inputs), axis=0))
backward("min")(lambda g, *inputs: _shared(g, inputs, reduce(np.minimum, inputs)))
forward("clip")(lambda x, low, high: np.clip(x, low, high))


def _shared(cotangent: Array, inputs: tuple[Array, ...], chosen: Array) -> list[Array]:
    """The cotangent, in equal parts to the inputs that were chosen."""
    winners = [(x == chosen).astype(cotangent.dtype) for x in inputs]
    share = cotangent / sum(winners)
    return [share * winner for winner in winners]


@backward("clip")
def clip_backward(g: Array, x: Array, low: Array | None, high: Array | None) -> tuple[Array, Array, Array]:
    raised = x if low is None else np.maximum(x, low)
    capped = np.asarray(high is not None and raised > high)
    return g * (~capped & (raised == x)), g * (~capped & (raised != x)), g * capped
