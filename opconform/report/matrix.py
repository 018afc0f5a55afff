"""Results counted by operator and backend."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from opconform.core.report import Report
from opconform.core.result import FAILING, Status


@dataclass(frozen=True)
class Tally:
    """The counts of one cell, with the statuses folded into the five that a reader tells apart."""

    failing: int
    passed: int
    known: int
    unsupported: int
    skipped: int

    @classmethod
    def of(cls, counts: Counter[Status]) -> "Tally":
        failing = sum(counts[status] for status in FAILING)
        return cls(failing, counts["pass"] + counts["xpass"], counts["xfail"], counts["unsupported"], counts["skip"])


@dataclass(frozen=True)
class Matrix:
    """`cells` is by (operator, backend), and lacks the pairs that have no result."""

    ops: list[str]
    backends: list[str]
    cells: Mapping[tuple[str, str], Tally]
    totals: Mapping[str, Tally]


def backend_labels(report: Report) -> list[str]:
    """Those that the report describes, then any that only its results name."""
    return list(dict.fromkeys([*report.backends, *(result.backend for result in report.results)]))


def matrix_of(report: Report) -> Matrix:
    cells: dict[tuple[str, str], Counter[Status]] = defaultdict(Counter)
    totals: dict[str, Counter[Status]] = defaultdict(Counter, {label: Counter() for label in report.backends})
    for (op, backend, status), count in Counter((r.op, r.backend, r.status) for r in report.results).items():
        cells[op, backend][status] += count
        totals[backend][status] += count
    return Matrix(
        ops=sorted({op for op, _ in cells}),
        backends=list(totals),
        cells={key: Tally.of(counts) for key, counts in cells.items()},
        totals={backend: Tally.of(counts) for backend, counts in totals.items()},
    )
