"""What ties a failure to one bug, and not merely to its operator."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from opconform.core.case import Check
from opconform.core.result import FAILING, Result
from opconform.runner.known.entry import matches

from .releases import Release

Symptom: TypeAlias = Callable[[Result], bool]


@dataclass(frozen=True)
class Bug:
    """A fault of a released runtime.

    Attributes:
        case: A pattern for the ids of the generated cases that should find it, as in a known failure.
        absent_with: A trait and a value of it under which a direct call gives the right answer.
    """

    summary: str
    case: str
    symptom: Symptom
    failing: tuple[Release, ...]
    mended: tuple[Release, ...] = ()
    check: Check = "output"
    absent_with: tuple[str, str] | None = None

    @property
    def op(self) -> str:
        return self.case.partition("/")[0]

    def among(self, results: Iterable[Result]) -> list[Result]:
        return [result for result in results if result.check == self.check and matches(self.case, result.id)]

    def is_found(self, results: Iterable[Result]) -> bool:
        return any(result.status in FAILING and self.symptom(result) for result in self.among(results))

    def is_gone(self, results: Iterable[Result]) -> bool:
        """A case that did not run shows nothing."""
        return {result.status for result in self.among(results)} == {"pass"}


def wrong(holds: Callable[[Any, Any], bool]) -> Symptom:
    """One of the worst elements has this relation between what came and what was expected."""
    return lambda result: bool(result.evidence and any(holds(it.got, it.expected) for it in result.evidence.worst))


def either(*symptoms: Symptom) -> Symptom:
    return lambda result: any(symptom(result) for symptom in symptoms)


def says(kind: str, words: str = "") -> Symptom:
    """A failure of this kind, with these words in its message."""
    return lambda result: bool(result.evidence and result.evidence.kind == kind and words in result.message)
