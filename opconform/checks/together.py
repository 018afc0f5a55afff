"""Bounds the outputs of many small cases in one pass, since tracing costs by the step and hardly by the element."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from opconform.bounds import Precision
from opconform.checks.expectation import Expectation, Expected, allowance_from_bound, settled
from opconform.checks.expected_outputs import BOUNDED, expected_outputs, traced_bounds
from opconform.checks.trial import Trial
from opconform.core.case import Case
from opconform.core.dtypes import FLOATS, Array, Shape
from opconform.ops.definition import Operator, Rounded
from opconform.ops.evaluate import silent_masks
from opconform.ops.registry import get_operator


def likeness(case: Case) -> Hashable | None:
    """Equal for cases that the reference treats as rows of one long tensor. None for a case that has no such rows."""
    operator, inputs = get_operator(case.op), case.present_inputs
    # The rows of a user's reference may be less independent than it claims.
    if not (operator.built_in and operator.family.coupled_axes) or case.raises or case.tolerance:
        return None
    shape = inputs[0].shape
    if not shape or 0 in shape or any(spec.shape != shape for spec in inputs):
        return None
    if (row := _row_shape(operator, case)) is None:
        return None
    return case.op, case.dtype, case.outputs, row, repr(case.attrs), *[spec and spec.dtype for spec in case.inputs]


def _row_shape(operator: Operator, case: Case) -> Shape | None:
    if operator.family.is_elementwise:
        return ()
    shape, coupled_axes = case.present_inputs[0].shape, operator.family.coupled_axes
    try:
        return shape[1:] if coupled_axes and 0 not in coupled_axes(case.attrs, len(shape)) else None
    except ValueError:  # invalid axes
        return None


def expect_together(trials: Iterable[Trial], reduced: str | None) -> None:
    """Tells valid trials that are alike their `expected_outputs`, to the bit as each would find them alone."""
    groups: dict[Hashable, list[Trial]] = defaultdict(list)
    for trial in trials:
        if key := likeness(trial.case):
            groups[key] += [trial, trial.second] if trial.second else [trial]
    for group in groups.values():
        first = group[0]
        is_rounded = isinstance(first.operator.accuracy_for(first.case.attrs), Rounded)
        if is_rounded and all(dtype in FLOATS for dtype in first.output_dtypes):
            _expect(group, reduced)


def _expect(trials: Sequence[Trial], reduced: str | None) -> None:
    row = _row_shape(trials[0].operator, trials[0].case) or ()
    lengths = (trial.inputs[0].size // math.prod(row) for trial in trials)
    spans = [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]
    joint = _joined(trials, (spans[-1].stop, *row))
    arguments, precision = joint.arguments(), joint.precision(reduced)
    values, bounds = traced_bounds(joint, arguments, precision)
    masks = silent_masks(joint.operator, arguments, joint.setting, len(values))
    outputs = []
    for name, dtype, array, bound, mask in zip(joint.outputs, joint.output_dtypes, values, bounds, masks, strict=True):
        if bound is None:
            return
        array, allowance = settled(array, _allowance(array, bound, dtype, precision, spans), dtype, mask)
        assert allowance is not None
        outputs.append((name, dtype, array, allowance))
    for trial, span in zip(trials, spans, strict=True):
        leading = trial.inputs[0].shape[: trial.inputs[0].ndim - len(row)]
        arrays = []
        for name, dtype, array, allowance in outputs:
            shape = leading + array.shape[1:]
            arrays.append(Expectation(name, dtype, array[span].reshape(shape), allowance[span].reshape(shape)))
        trial.remember(Expected(arrays, BOUNDED), expected_outputs, reduced)


def _joined(trials: Sequence[Trial], shape: Shape) -> Trial:
    first = trials[0]
    case = replace(first.case, inputs=tuple(spec and replace(spec, shape=shape) for spec in first.case.inputs))
    columns = zip(*(trial.inputs for trial in trials), strict=True)
    inputs = [None if it[0] is None else np.concatenate(it, axis=None).reshape(shape) for it in columns]
    return Trial(case, first.seed, inputs)


def _allowance(values: Array, bound: Array, dtype: str, precision: Precision, spans: Sequence[slice]) -> Array:
    """An exact element changes the rule for its whole array, and must not for another case's."""
    parts = [slice(None)] if bound.all() else spans
    return np.concatenate([allowance_from_bound(values[part], bound[part], dtype, precision) for part in parts])
