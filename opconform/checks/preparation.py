"""Does the first steps for a batch of cases, each step for all of them in turn, while its code is in the cache.

Nothing here decides a result. What goes wrong is left for the case's own turn, where it goes wrong again.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from opconform.checks.dispatch import checks_outputs_alone
from opconform.checks.output import output_call
from opconform.checks.together import expect_together
from opconform.checks.trial import Refusal, Trial
from opconform.core.case import Case
from opconform.core.exchange import Request
from opconform.ops.evaluate import quietly

# Small inputs may give large outputs, and those of a whole batch are held at once.
_MOST_OUTPUT_ELEMENTS = 2**20


def prepare(cases: Iterable[Case], seed: int, precisions: Iterable[str | None]) -> list[Trial]:
    """The trials of those that run and are valid. `precisions` are the backends' reduced ones."""
    trials = []
    for case in cases:
        if case.skip is None and not case.raises:
            with suppress(Exception):
                trial = Trial(case, seed)
                trial.validate()
                trials.append(trial)
    for reduced in precisions:
        with suppress(Exception), quietly():
            expect_together(trials, reduced)
    return trials


def foreseen_requests(trials: Sequence[Trial], reduced: str | None) -> list[Request]:
    """The first calls that the checks will make of a backend that passes them, in order."""
    requests, elements = [], 0
    with suppress(Exception), quietly():
        for trial in trials:
            if elements > _MOST_OUTPUT_ELEMENTS or not checks_outputs_alone(trial.case):
                break
            request, expected = trial.once(output_call, reduced)
            elements += sum(it.values.size for it in expected.arrays)
            requests.append(request)
            if trial.second:
                with suppress(Refusal):
                    requests.append(trial.second.once(output_call, reduced)[0])
    return requests
