"""Runs an operator's formulas on Tracked arrays."""

from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np

from opconform.bounds import Precision, Untraceable, plain, track
from opconform.checks.trial import Trial
from opconform.core.dtypes import Array
from opconform.ops.definition import Rounded
from opconform.ops.evaluate import outputs_of


def formulas(trial: Trial) -> list[Callable[..., Any]]:
    """The reference, then the other ways in which a correct kernel may compute the same thing."""
    accuracy = trial.operator.accuracy
    return [trial.operator.reference, *(accuracy.also if isinstance(accuracy, Rounded) else ())]


def plain_outputs(trial: Trial, arguments: Sequence[Any]) -> list[Array]:
    """The reference's outputs, as many as the case wants."""
    # A user's reference may work in place.
    given = arguments if trial.operator.built_in else [None if x is None else x.copy() for x in arguments]
    return [np.asarray(output) for output in _wanted_outputs(trial, trial.operator.reference, given)]


def reference_outputs(trial: Trial) -> list[Array]:
    return plain_outputs(trial, trial.arguments())


def _wanted_outputs(trial: Trial, formula: Callable[..., Any], arguments: Sequence[Any]) -> list[Any]:
    outputs = outputs_of(formula, arguments, trial.setting)
    if any(output is None for output in outputs[: len(trial.outputs)]) and formula is trial.operator.reference:
        raise RuntimeError("it returned None in place of an array")
    if formula is trial.operator.reference and len(outputs) < len(trial.outputs):
        raise ValueError(
            f"the case wants {len(trial.outputs)} outputs, and with these attributes it gives {len(outputs)}"
        )
    return outputs[: len(trial.outputs)]


def traced(
    trial: Trial, formula: Callable[..., Any], arguments: Sequence[Any], precision: Precision, wrt: Container[int] = ()
) -> tuple[list[Any], list[Any]]:
    """The Tracked inputs, and the formula's outputs. Raises Untraceable, for a user's reference only."""
    inputs = [
        track(x, precision, differentiate=place in wrt) if x is not None and x.dtype == np.float64 else x
        for place, x in enumerate(arguments)
    ]
    if trial.operator.built_in:
        return inputs, _wanted_outputs(trial, formula, inputs)
    expected = plain_outputs(trial, arguments)
    try:
        given = [None if x is None else x.copy() for x in inputs]
        outputs = _wanted_outputs(trial, formula, given)
    except (TypeError, ValueError, AttributeError, LookupError) as error:
        raise Untraceable(str(error)) from error
    # Writes through a view, for one, do not reach a Tracked array.
    if formula is trial.operator.reference and not all(map(_same, outputs, expected)):
        raise Untraceable("it computes something else when traced")
    return inputs, outputs


def _same(output: Any, expected: Array) -> bool:
    values = plain(output)
    if values.shape != expected.shape:
        return False
    close = (
        np.abs(values - expected) <= output.bound if values.dtype == np.float64 and hasattr(output, "bound") else False
    )
    return bool(np.all(close | (values == expected) | (values != values)))


def widest(bound: Array, alternative: Array) -> Array:
    """Another formula widens a bound, except where that formula breaks down."""
    return np.where(np.isfinite(alternative), np.maximum(bound, alternative), bound)
