"""The expected outputs of a case, each element with its allowance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.bounds import Precision, Tracked, Untraceable, plain
from opconform.core.dtypes import FLOATS, Array
from opconform.core.numerics import Numerics
from opconform.expected.blocks import in_blocks
from opconform.expected.drawn_case import Cut, DrawnCase
from opconform.expected.expectation import Expectation, Expected, allowance_from_bound, in_dtype
from opconform.expected.perturbation import estimated_bounds
from opconform.expected.tracing import formulas, plain_outputs, traced, widest
from opconform.ops.definition import Exact
from opconform.ops.evaluate import silent_masks

Bounded = tuple[list[Array], list[Array | None]]


def expected_outputs(drawn: DrawnCase, numerics: Numerics) -> Expected:
    tolerance = drawn.case.tolerance.get("output")
    if tolerance:
        arrays = [it.with_tolerance(tolerance, it.allowance) for it in _expectations(drawn, _unrounded, numerics)]
        return Expected(arrays, "the spec's tolerance", by_tolerance=True)
    if isinstance(drawn.operator.accuracy_for(drawn.case.attrs), Exact):
        return Expected(_expectations(drawn, _exact, numerics), "exact")
    try:
        arrays = _expectations(drawn, _bounded, numerics)
    except Untraceable as reason:
        return Expected(
            _expectations(drawn, _estimated, numerics), f"estimated by perturbing the inputs (untraced: {reason})"
        )
    return Expected(arrays, "rounding bound" if any(it.dtype in FLOATS for it in arrays) else "exact")


def _expectations(drawn: DrawnCase, compute: Any, numerics: Numerics) -> list[Expectation]:
    precision = drawn.precision(numerics)

    def of_block(cut: Cut) -> list[Array | None]:
        arguments = drawn.arguments(cut)
        values, allowances = compute(drawn, arguments, precision)
        masks = silent_masks(drawn.operator, arguments, drawn.setting, len(values))
        return [
            part for row in zip(values, allowances, drawn.output_dtypes, masks, strict=True) for part in in_dtype(*row)
        ]

    parts = in_blocks(drawn, of_block)
    accuracy = drawn.operator.accuracy_for(drawn.case.attrs)
    signed_zeros = isinstance(accuracy, Exact) and accuracy.signed_zeros
    rows = zip(drawn.outputs, drawn.output_dtypes, parts[::2], parts[1::2], strict=True)
    return [Expectation(*row, signed_zeros) for row in rows]


def _exact(drawn: DrawnCase, arguments: Sequence[Any], precision: Precision) -> Bounded:
    values = plain_outputs(drawn, arguments)
    return values, [None] * len(values)


def _unrounded(drawn: DrawnCase, arguments: Sequence[Any], precision: Precision) -> Bounded:
    values = plain_outputs(drawn, arguments)
    return values, [np.zeros(array.shape) for array in values]


def _bounded(drawn: DrawnCase, arguments: Sequence[Any], precision: Precision) -> Bounded:
    """The reference's outputs, and for each that is traced the widest bound of any formula."""
    reference, *others = formulas(drawn)
    if not any(x is not None and x.dtype == np.float64 for x in arguments):
        others = []
    _, outputs = traced(drawn, reference, arguments, precision)
    values = [plain(output) for output in outputs]
    bounds = [output.bound if isinstance(output, Tracked) else None for output in outputs]
    for formula in others:
        for place, output in enumerate(traced(drawn, formula, arguments, precision)[1]):
            if isinstance(output, Tracked) and (bound := bounds[place]) is not None:
                bounds[place] = widest(bound, np.where(np.isfinite(output.value), output.bound, np.inf))
    return _with_allowances(drawn, values, bounds, precision)


def _estimated(drawn: DrawnCase, arguments: Sequence[Any], precision: Precision) -> Bounded:
    values = plain_outputs(drawn, arguments)
    return _with_allowances(drawn, values, estimated_bounds(drawn, arguments, values, precision), precision)


def _with_allowances(
    drawn: DrawnCase, values: list[Array], bounds: Sequence[Array | None], precision: Precision
) -> Bounded:
    allowances: list[Array | None] = []
    for array, bound, dtype in zip(values, bounds, drawn.output_dtypes, strict=True):
        if bound is None and dtype in FLOATS:
            # Computed from integers or attributes alone: as good as one library function.
            bound = np.nan_to_num(np.abs(array.astype(np.float64)), posinf=0.0) * precision.rounding(4)
        allowances.append(
            None
            if bound is None
            else allowance_from_bound(array.astype(np.float64, copy=False), bound, dtype, precision)
        )
    return values, allowances
