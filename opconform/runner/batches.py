"""Groups small cases, so that a worker takes them at once and they share the cost of each step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from opconform.checks import checks_outputs_alone
from opconform.core.case import Case
from opconform.ops.registry import get_operator

SMALL_ELEMENTS = 2**12
_MOST_CASES = 128
# A short run has little to gain, and its cases must spread evenly over the workers.
_FEWEST_BATCHES = 48


@dataclass(frozen=True)
class Batch:
    """Cases for one worker. `harmed` are the backends whose memory its one case is known to damage."""

    cases: Sequence[Case]
    harmed: Sequence[str] = ()


def batches(cases: Sequence[Case], harms: Callable[[str], Sequence[str]]) -> Iterator[Batch]:
    """In the order of the cases. `harms` takes a case's id."""
    most = max(min(len(cases) // _FEWEST_BATCHES, _MOST_CASES), 1)

    def kind(case: Case) -> bool | None:
        is_slow = case.elements > SMALL_ELEMENTS or get_operator(case.op).random(case.attrs)
        return None if is_slow or harms(case.id) else checks_outputs_alone(case)

    for key, group in groupby(cases, kind):
        alike = list(group)
        if key is None:
            yield from (Batch([case], harms(case.id)) for case in alike)
        else:
            yield from (Batch(alike[start : start + most]) for start in range(0, len(alike), most))
