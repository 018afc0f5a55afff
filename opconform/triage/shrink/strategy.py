"""The order of the steps, and the fresh process that has the last word on their result."""

import time
from contextlib import closing
from dataclasses import dataclass, replace

from opconform.core.case import Case, Check
from opconform.core.result import FAILING
from opconform.runner.callee import IsolatedCallee
from opconform.triage.probe import Observation, observe
from opconform.triage.shrink.attributes import simplify_attributes
from opconform.triage.shrink.search import OutOfTime, Search
from opconform.triage.shrink.shapes import cap_every_axis, drop_unit_axes, shorten_axes
from opconform.triage.shrink.structure import fix_data, simplify_structure
from opconform.triage.shrink.values import simplify_values

# Each candidate that hangs costs this, in place of the whole timeout.
_HANG_SECONDS = 1.0
_STEPS = (simplify_structure, cap_every_axis, shorten_axes, drop_unit_axes, simplify_attributes, simplify_values)


@dataclass(frozen=True)
class Shrunk:
    """`smallest` was seen in a fresh process. `finished` is False if time ran out first."""

    smallest: Observation
    tried: int
    finished: bool


def shrink(
    case: Case, check: Check, variant: str, *, label: str, seed: int, timeout: float, seconds: float, name: str
) -> Shrunk | None:
    """None if the check does not fail in a fresh process. A case that was changed is called `name`."""
    wrt = [names for names in case.grad if check == "gradient" and variant == f"wrt={','.join(names)}"]
    case = replace(case, grad=tuple(wrt), origin=None)
    with closing(IsolatedCallee(label, timeout)) as callee:

        def afresh(candidate: Case) -> Observation:
            try:
                return observe(candidate, check, seed, callee)
            finally:
                callee.close()

        start = afresh(case)
        if start.verdict.status not in FAILING:
            return None
        deadline, tried = time.monotonic() + seconds, 0
        if start.evidence.kind != "history" and seconds:
            quick = _in_one_process(start, label, timeout, seconds, name)
            confirmed = start if quick.smallest is start else afresh(quick.smallest.case)
            if confirmed.shows(start.symptom):
                return replace(quick, smallest=confirmed)
            # What earlier candidates left in the process has misled the search.
            tried = quick.tried
        careful = _exhaust(Search(start, name, afresh, deadline - time.monotonic()))
        return replace(careful, tried=tried + careful.tried)


def _in_one_process(start: Observation, label: str, timeout: float, seconds: float, name: str) -> Shrunk:
    patience = _HANG_SECONDS if start.evidence.kind == "timeout" else max(seconds, _HANG_SECONDS)
    with closing(IsolatedCallee(label, min(timeout, patience))) as callee:
        return _exhaust(Search(start, name, lambda case: observe(case, start.check, start.trial.seed, callee), seconds))


def _exhaust(search: Search) -> Shrunk:
    try:
        fix_data(search)
        before = -1
        while search.steps > before:
            before = search.steps
            for step in _STEPS:
                step(search)
    except OutOfTime:
        return Shrunk(search.best, search.tried, finished=False)
    return Shrunk(search.best, search.tried, finished=True)
