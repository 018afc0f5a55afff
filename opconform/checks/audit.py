"""Asks the reference about a case before anything runs, so that a spec's mistake is never charged to a backend."""

from opconform.checks.distribution import law_of
from opconform.checks.expected_outputs import expected_outputs
from opconform.checks.literals import disagreement
from opconform.checks.tracing import plain_outputs
from opconform.checks.trial import Refusal, Trial
from opconform.core.case import Case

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
            advice = f"If a backend must too, add `raises: {refusal.error_type}`."
            return f"the reference refuses {case.id}: {refusal.cause}. {advice}"
        if case.raises != refusal.error_type:
            return f"{case.id} raises {refusal.error_type}, not {case.raises}: {refusal.cause}."
        return None


def _consult_reference(trial: Trial) -> None:
    trial.validate()
    if trial.operator.random(trial.case.attrs):
        trial.once(law_of, None)
    elif trial.case.elements <= _MOST_ELEMENTS or trial.case.raises:
        trial.once(lambda it: plain_outputs(it, it.arguments()))


def _literals(trial: Trial) -> str | None:
    case = trial.case
    if case.expect and trial.operator.random(case.attrs):
        return f"{case.id} is random, so `expect` cannot be checked."
    for expectation in trial.once(expected_outputs, None).arrays if case.expect else ():
        if expectation.name in case.expect and (cause := disagreement(case.expect[expectation.name], expectation)):
            return f'`expect` disagrees with the reference on "{expectation.name}" of {case.id}: {cause}.'
    return None
