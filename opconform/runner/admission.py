"""Decides which case starts next, so that those under way fit in memory together."""

from collections import deque
from collections.abc import Sequence

from opconform.core.case import Case
from opconform.runner.resources import memory_needed

# Below this, a case needs less than the worker that runs it.
LARGE_BYTES = 32 << 20


class Admission:
    """Large cases go first, lest one run on alone at the end. One above the budget runs beside no other large one."""

    def __init__(self, cases: Sequence[Case], budget: float) -> None:
        large = {case.id: need for case in cases if (need := memory_needed(case)) >= LARGE_BYTES}
        self._needs = large
        self._large = deque(sorted((case for case in cases if case.id in large), key=lambda case: -large[case.id]))
        self._small = deque(case for case in cases if case.id not in large)
        self._second_tries: deque[Case] = deque()
        self._retried: set[str] = set()
        self._budget = budget
        self._reserved = 0
        self.under_way = 0

    def take(self) -> Case | None:
        """None if every case has been taken, or if the next must wait for one to finish."""
        if self._large and (not self._reserved or self._reserved + self._needs[self._large[0].id] <= self._budget):
            case = self._large.popleft()
        elif self._small:
            case = self._small.popleft()
        elif self._second_tries and not self.under_way:
            case = self._second_tries.popleft()
        else:
            return None
        self._reserved += self._needs.get(case.id, 0)
        self.under_way += 1
        return case

    def release(self, case: Case) -> None:
        self._reserved -= self._needs.get(case.id, 0)
        self.under_way -= 1

    def retry_alone(self, case: Case) -> bool:
        """Give a released case a second try, after all the others. False if it has had one."""
        if case.id in self._retried:
            return False
        self._retried.add(case.id)
        self._second_tries.append(case)
        return True
