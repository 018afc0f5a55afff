"""The expected outputs of a case, each element with its allowance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.bounds import Precision, Tracked, Untraceable, plain
from opconform.checks.blocks import in_blocks
from opconform.checks.expectation import Expectation, Expected, allowance_from_bound, settled
from opconform.checks.perturbation import estimated_bounds
from opconform.checks.tracing import formulas, plain_outputs, traced, widest
from opconform.checks.trial import Cut, Trial
from opconform.core.dtypes import FLOATS, Array
from opconform.ops.definition import Exact
from opconform.ops.evaluate import silent_masks

Bounded = tuple[list[Array], list[Array | None]]


def expected_outputs(trial: Trial, reduced: str | None) -> Expected:
    tolerance = trial.case.tolerance.get("output")
    if tolerance:
        arrays = [it.with_tolerance(tolerance, it.allowance) for it in _expectations(trial, _unrounded, reduced)]
        return Expected(arrays, "the spec's tolerance", by_tolerance=True)
    if isinstance(trial.operator.accuracy_for(trial.case.attrs), Exact):
        return Expected(_expectations(trial, _exact, reduced), "exact")
    try:
        arrays = _expectations(trial, _bounded, reduced)
    except Untraceable as reason:
        return Expected(
            _expectations(trial, _estimated, reduced), f"estimated by perturbing the inputs (untraced: {reason})"
        )
    return Expected(arrays, "rounding bound" if any(it.dtype in FLOATS for it in arrays) else "exact")


def _expectations(trial: Trial, compute: Any, reduced: str | None) -> list[Expectation]:
    precision = trial.precision(reduced)

    def of_block(cut: Cut) -> list[Array | None]:
        arguments = trial.arguments(cut)
        values, allowances = compute(trial, arguments, precision)
        masks = silent_masks(trial.operator, arguments, trial.setting, len(values))
        return [
            part for row in zip(values, allowances, trial.output_dtypes, masks, strict=True) for part in settled(*row)
        ]

    parts = in_blocks(trial, of_block)
    accuracy = trial.operator.accuracy_for(trial.case.attrs)
    signed_zeros = isinstance(accuracy, Exact) and accuracy.signed_zeros
    rows = zip(trial.outputs, trial.output_dtypes, parts[::2], parts[1::2], strict=True)
    return [Expectation(*row, signed_zeros) for row in rows]


def _exact(trial: Trial, arguments: Sequence[Any], precision: Precision) -> Bounded:
    values = plain_outputs(trial, arguments)
    return values, [None] * len(values)


def _unrounded(trial: Trial, arguments: Sequence[Any], precision: Precision) -> Bounded:
    values = plain_outputs(trial, arguments)
    return values, [np.zeros(array.shape) for array in values]


def _bounded(trial: Trial, arguments: Sequence[Any], precision: Precision) -> Bounded:
    """The reference's outputs, and for each that is traced the widest bound of any formula."""
    reference, *others = formulas(trial)
    if not any(x is not None and x.dtype == np.float64 for x in arguments):
        others = []
    _, outputs = traced(trial, reference, arguments, precision)
    values = [plain(output) for output in outputs]
    bounds = [output.bound if isinstance(output, Tracked) else None for output in outputs]
    for formula in others:
        for place, output in enumerate(traced(trial, formula, arguments, precision)[1]):
            if isinstance(output, Tracked) and (bound := bounds[place]) is not None:
                bounds[place] = widest(bound, np.where(np.isfinite(output.value), output.bound, np.inf))
    return _with_allowances(trial, values, bounds, precision)


def _estimated(trial: Trial, arguments: Sequence[Any], precision: Precision) -> Bounded:
    values = plain_outputs(trial, arguments)
    return _with_allowances(trial, values, estimated_bounds(trial, arguments, values, precision), precision)


def _with_allowances(
    trial: Trial, values: list[Array], bounds: Sequence[Array | None], precision: Precision
) -> Bounded:
    allowances: list[Array | None] = []
    for array, bound, dtype in zip(values, bounds, trial.output_dtypes, strict=True):
        if bound is None and dtype in FLOATS:
            # Computed from integers or attributes alone: as good as one library function.
            bound = np.nan_to_num(np.abs(array.astype(np.float64)), posinf=0.0) * precision.rounding(4)
        allowances.append(
            None
            if bound is None
            else allowance_from_bound(array.astype(np.float64, copy=False), bound, dtype, precision)
        )
    return values, allowances
