"""Failures grouped by likely cause."""

from collections.abc import Sequence
from dataclasses import dataclass

from opconform.core.result import FAILING, Result


@dataclass(frozen=True)
class Finding:
    results: Sequence[Result]


def group_failures(results: Sequence[Result]) -> list[Finding]:
    groups: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        if result.status in FAILING:
            groups.setdefault((result.backend, result.op, result.check), []).append(result)
    return [Finding(group) for group in groups.values()]
