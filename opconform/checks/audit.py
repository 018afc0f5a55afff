"""Asks the reference about a case before anything runs, so that a spec's mistake is never charged to a backend."""

from collections.abc import Iterable
from dataclasses import replace

from opconform.checks.distribution import law_of
from opconform.checks.expected_outputs import expected_outputs
from opconform.checks.literals import disagreement
from opconform.checks.tracing import reference_outputs
from opconform.checks.trial import Refusal, Trial
from opconform.core.case import Case
from opconform.core.dtypes import FLOATS
from opconform.core.errors import Problem, SpecError
from opconform.ops.registry import get_operator
from opconform.spec.draw import draw_input, generator

# A larger case is only validated here. Should the reference refuse it, that ends the run when its turn comes.
_MOST_ELEMENTS = 2**20


def audit(case: Case, seed: int) -> str | None:
    """Why the case is a spec error, if it is."""
    if case.generated or case.skip is not None:
        return None
    trial = Trial(case, seed)
    try:
        _consult_reference(trial)
        return (
            f"{case.id} is valid input, but the spec says that it raises {case.raises}."
            if case.raises
            else _literals(trial)
        )
    except Refusal as refusal:
        if case.raises is None:
            advice = f" If a backend must too, add `raises: {refusal.error_type}`." if refusal.deliberate else ""
            return f"{refusal.statement}.{advice}"
        if case.raises != refusal.error_type:
            return f"{case.id} raises {refusal.error_type}, not {case.raises}: {refusal.cause}."
        return None


def audit_plugins(cases: Iterable[Case], seed: int) -> None:
    """Asks users' references about the cases of their sweeps. Raises SpecError, with the first refusal of each."""
    problems: dict[str, Problem] = {}
    for case in cases:
        is_due = case.generated and case.skip is None and not case.raises and case.op not in problems
        if is_due and not get_operator(case.op).built_in:
            try:
                _consult_reference(Trial(case, seed))
            except Refusal as refusal:
                problems[case.op] = refusal.problems[0]
    if problems:
        raise SpecError(problems.values())


def _consult_reference(trial: Trial) -> None:
    if trial.operator.random(trial.case.attrs):
        trial.once(law_of, None)
    elif trial.case.elements <= _MOST_ELEMENTS or trial.case.raises:
        trial.once(reference_outputs)
    else:
        trial.validate()


def _literals(trial: Trial) -> str | None:
    case = trial.case
    if case.expect and trial.operator.random(case.attrs):
        return f"{case.id} is random, so `expect` cannot be checked."
    for place, expectation in enumerate(trial.once(expected_outputs, None).arrays if case.expect else ()):
        literal = case.expect.get(expectation.name)
        if literal is None or not (cause := disagreement(literal, expectation)):
            continue
        if disagreement(literal, _as_typed(trial).once(expected_outputs, None).arrays[place]):
            return f'`expect` disagrees with the reference on "{expectation.name}" of {case.id}: {cause}.'
    return None


def _as_typed(trial: Trial) -> Trial:
    """With its listed floats not yet rounded to the dtype: those are the numbers from which an author works."""
    rng = generator(trial.case, trial.seed, "inputs")
    inputs = [
        draw_input(replace(spec, dtype="float64"), rng)
        if spec and spec.dtype in FLOATS and spec.source.kind in ("values", "cycle", "fill")
        else array
        for spec, array in zip(trial.case.inputs, trial.inputs, strict=True)
    ]
    return Trial(trial.case, trial.seed, inputs)
