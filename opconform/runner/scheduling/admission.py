"""Decides which batch starts next, so that the cases under way fit in memory together."""

from collections import deque
from collections.abc import Iterator, Sequence

from opconform.core.case import Case
from opconform.runner.scheduling.batches import Batch
from opconform.runner.scheduling.job import Finished

# Below this, a case needs less than the worker that runs it.
LARGE_BYTES = 32 << 20


def _need(batch: Batch) -> int:
    return batch.memory if batch.memory >= LARGE_BYTES else 0


class BatchQueue:
    """Hands out large cases first, so that none runs alone at the end, and only as many as the budget holds."""

    def __init__(self, batches: Sequence[Batch], budget: float) -> None:
        self._large = deque(sorted(filter(_need, batches), key=_need, reverse=True))
        self._small = deque(batch for batch in batches if not _need(batch))
        self._second_tries: deque[Batch] = deque()
        self._retried: set[str] = set()
        self._budget = budget
        self._reserved = 0
        self._under_way = 0

    def take(self) -> Batch | None:
        """The next batch, or None if there is none left or it must wait for another to finish."""
        if self._large and (not self._reserved or self._reserved + _need(self._large[0]) <= self._budget):
            batch = self._large.popleft()
        elif self._small:
            batch = self._small.popleft()
        elif self._second_tries and not self._under_way:
            batch = self._second_tries.popleft()
        else:
            return None
        self._reserved += _need(batch)
        self._under_way += 1
        return batch

    def finish(self, batch: Batch, finished: Sequence[Finished]) -> Iterator[tuple[Case, Finished]]:
        """Pairs a batch's cases with their results, and requeues singly those that its worker did not reach."""
        self._release(batch)
        self._split(batch.cases[len(finished) :])
        return zip(batch.cases, finished, strict=False)

    def lose(self, batch: Batch, cause: str) -> list[tuple[Case, Finished]]:
        """Requeues a batch whose worker died. A case that loses a second worker is given up, with `cause`."""
        self._release(batch)
        case, *others = batch.cases
        if others:
            self._split(batch.cases)
        elif case.id not in self._retried:
            self._retried.add(case.id)
            self._second_tries.append(batch)
        else:
            return [(case, Finished(problem=f"{case.id} could not be checked: {cause}."))]
        return []

    def _release(self, batch: Batch) -> None:
        self._reserved -= _need(batch)
        self._under_way -= 1

    def _split(self, cases: Sequence[Case]) -> None:
        self._small.extendleft(Batch([case]) for case in reversed(cases))
