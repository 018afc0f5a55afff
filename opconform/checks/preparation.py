"""Does the first steps for a batch of cases, each step for all of them in turn, while its code is in the cache.

Nothing here decides a result. What goes wrong is left for the case's own turn, where it goes wrong again.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile

import numpy as np

from opconform.bounds.tracked import peak
from opconform.checks.dispatch import checks_outputs_alone
from opconform.checks.expectation import Expectation, Expected
from opconform.checks.output import output_call
from opconform.checks.together import expect_together
from opconform.checks.trial import Refusal, Trial
from opconform.checks.truncation import may_be_truncated
from opconform.core.case import Case
from opconform.core.clearance import Clearance, Window
from opconform.core.dtypes import FLOATS, name_of
from opconform.core.exchange import Request
from opconform.ops.evaluate import quietly

# Small inputs may give large outputs, and those of a whole batch are held at once.
_MOST_OUTPUT_ELEMENTS = 2**12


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


def foreseen_calls(trials: Sequence[Trial], reduced: str | None) -> list[tuple[Request, Clearance]]:
    """The first calls that the checks will make, in order, for as long as each answer has its clearance."""
    calls: list[tuple[Request, Clearance]] = []
    with suppress(Exception), quietly():
        for request, expected in _output_calls(trials, reduced):
            windows = [window for it in expected.arrays if (window := _window(it))]
            calls.append((request, windows if len(windows) == len(expected.arrays) else None))
            if calls[-1][1] is None:
                break
    return calls


def _output_calls(trials: Sequence[Trial], reduced: str | None) -> Iterator[tuple[Request, Expected]]:
    """Those of `twice`, if all pass."""
    for trial in takewhile(lambda it: checks_outputs_alone(it.case), trials):
        yield trial.once(output_call, reduced)
        if trial.second:
            with suppress(Refusal):
                yield trial.second.once(output_call, reduced)


def _window(it: Expectation) -> Window | None:
    """None unless all that fits it is sure to pass. With elements that are not judged, it may be a skip."""
    values, allowance = it.values, it.allowance
    if values.size > _MOST_OUTPUT_ELEMENTS:
        return None
    if allowance is None:
        return (it.dtype, values.shape, values.tobytes(), None) if name_of(values.dtype) == it.dtype else None
    if it.dtype not in FLOATS or may_be_truncated(it) or values.dtype != np.float64 or it.signed_zeros:
        return None
    return (it.dtype, values.shape, values.tobytes(), allowance.tobytes()) if peak(allowance) < np.inf else None
