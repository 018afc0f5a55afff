"""How sharp a run's checks were: the passes that say least, and the checks that were too blunt to say anything."""

from collections.abc import Iterable

from opconform.core.result import PASSING, Result


def bluntest_passes(results: Iterable[Result]) -> list[Result]:
    """The bluntest of each operator, bluntest first, so that one operator does not fill a short list."""
    by_op: dict[str, Result] = {}
    for result in results:
        if result.status in PASSING and _sensitivity(result) > _sensitivity(by_op.get(result.op)):
            by_op[result.op] = result
    return sorted(by_op.values(), key=_sensitivity, reverse=True)


def _sensitivity(result: Result | None) -> float:
    return (result.sensitivity or 0.0) if result else 0.0


def count_too_blunt(results: Iterable[Result]) -> int:
    """No other check is a skip after it has compared elements."""
    return sum(result.status == "skip" and result.judged > 0 for result in results)
