"""The literal outputs that a spec gives under `expect`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from opconform.checks.compare import compare
from opconform.checks.expectation import Expectation
from opconform.checks.judge import spell
from opconform.core.dtypes import FLOATS, FORMATS, Array, can_hold, round_to, widen


def _as_array(literal: Any, expectation: Expectation) -> Array:
    """Raises ValueError if it cannot be this output."""
    shape = expectation.values.shape
    given = np.array(literal, object)
    if given.shape != shape and (given.ndim > 1 or given.size != math.prod(shape)):
        raise ValueError(f"it has shape {list(given.shape)}, but the output has {list(shape)}")
    for value in given.flat:
        if not isinstance(value, int | float) or not can_hold(expectation.dtype, value):
            raise ValueError(f"{expectation.dtype} cannot hold {value!r}")
    return round_to(given.reshape(shape), expectation.dtype)


def _digits_lost(values: Array, dtype: str) -> Array:
    """A literal need be good only to the dtype's last place, or to that of float32 if that is coarser."""
    if dtype not in FLOATS:
        return np.zeros(values.shape)
    return FORMATS["float32" if dtype == "float64" else dtype].spacing(np.nan_to_num(widen(values), posinf=0, neginf=0))


def disagreement(literal: Any, expectation: Expectation) -> str | None:
    """How a literal differs from what the reference gives, if it does."""
    try:
        values = _as_array(literal, expectation)
    except ValueError as error:
        return str(error)
    allowance = _digits_lost(values, expectation.dtype) + (
        0.0 if expectation.allowance is None else expectation.allowance
    )
    comparison = compare(values, replace(expectation, allowance=np.asarray(allowance), signed_zeros=False))
    if not comparison.wrong:
        return None
    return (
        spell(replace(comparison.worst[0], ratio=math.inf))
        .replace("got", "it says")
        .replace("expected", "the reference")
    )


def with_literal(literal: Any, expectation: Expectation) -> Expectation:
    """The literal agrees with the reference, so it adds something only where the reference judges nothing."""
    if expectation.allowance is None:
        return expectation
    values, open_ = _as_array(literal, expectation), np.isinf(expectation.allowance)
    return replace(
        expectation,
        values=np.where(open_, widen(values), widen(expectation.values)),
        allowance=np.where(open_, 4 * _digits_lost(values, expectation.dtype), expectation.allowance),
    )
