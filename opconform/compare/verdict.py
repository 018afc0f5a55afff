"""What a check decides."""

from dataclasses import dataclass

from opconform.core.result import Evidence, Histogram, Status


@dataclass
class Verdict:
    """The fields of a Result that a check fills in."""

    status: Status
    message: str = ""
    evidence: Evidence | None = None
    method: str = ""
    worst_ratio: float | None = None
    judged: int = 0
    unjudged: int = 0
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    histogram: Histogram | None = None
