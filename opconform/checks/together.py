"""Bounds the outputs of many small elementwise cases in one pass. Tracing costs by the step, hardly by the element."""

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
from opconform.core.dtypes import FLOATS, Array
from opconform.ops.definition import Rounded
from opconform.ops.evaluate import silent_masks
from opconform.ops.registry import get_operator


def likeness(case: Case) -> Hashable | None:
    """Equal for cases that the reference treats as parts of one long vector. None for a case that is no such part."""
    operator, inputs = get_operator(case.op), case.present_inputs
    # A user's reference may be less elementwise than it claims.
    if not (operator.built_in and operator.family.is_elementwise) or case.raises or case.tolerance:
        return None
    shape = inputs[0].shape
    if not shape or 0 in shape or any(spec.shape != shape for spec in inputs):
        return None
    return case.op, case.dtype, case.outputs, repr(case.attrs), *[spec and spec.dtype for spec in case.inputs]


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
    spans = [slice(*ends) for ends in pairwise(accumulate((trial.inputs[0].size for trial in trials), initial=0))]
    joint = _joined(trials, spans[-1].stop)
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
        shape = trial.inputs[0].shape
        arrays = [
            Expectation(name, dtype, array[span].reshape(shape), allowance[span].reshape(shape))
            for name, dtype, array, allowance in outputs
        ]
        trial.remember(Expected(arrays, BOUNDED), expected_outputs, reduced)


def _joined(trials: Sequence[Trial], length: int) -> Trial:
    first = trials[0]
    case = replace(first.case, inputs=tuple(spec and replace(spec, shape=(length,)) for spec in first.case.inputs))
    columns = zip(*(trial.inputs for trial in trials), strict=True)
    return Trial(case, first.seed, [None if it[0] is None else np.concatenate(it, axis=None) for it in columns])


def _allowance(values: Array, bound: Array, dtype: str, precision: Precision, spans: Sequence[slice]) -> Array:
    """An exact element changes the rule for its whole array, and must not for another case's."""
    parts = [slice(None)] if bound.all() else spans
    return np.concatenate([allowance_from_bound(values[part], bound[part], dtype, precision) for part in parts])
