"""What makes two failures the same kind of failure."""

import math
import re
from dataclasses import dataclass

from opconform.core.dtypes import Scalar
from opconform.core.result import Evidence, FaultKind

_SECOND_CALL = re.compile(r"^on a second call[^:]*: ")
_NUMBERS = re.compile(r"0x[0-9a-f]+|[-+]?\d[\d.]*(e[-+]?\d+)?|\b(nan|inf)\b")
_LISTS = re.compile(r"[(\[{][#?, ]*[)\]}]")
_TOLD_BY_TENSOR = ("values", "history", "shape", "dtype", "mutation")
# A smaller case must stay clear of the allowance, or the next release could pass it by luck.
_CONVINCING_RATIO = 4.0


@dataclass(frozen=True)
class Symptom:
    """`wording` is the message less its numbers, where nothing else tells faults of one kind apart.

    `mismatch` keeps a search from slipping from one bug to another, as from a lost tail to a NaN at zero.
    """

    kind: FaultKind
    tensor: str
    wording: str
    mismatch: tuple[str, str] | None
    least_ratio: float

    @classmethod
    def of(cls, message: str, evidence: Evidence, ratio: float | None) -> "Symptom":
        mismatch = _mismatches(evidence)[0] if evidence.kind == "values" else None
        # A ratio of 1 or less belongs to some test that passed.
        of_degree = evidence.kind in ("values", "distribution") and (ratio or 0.0) > 1
        least_ratio = min(math.sqrt(ratio or 0.0), _CONVINCING_RATIO) if of_degree else 0.0
        return cls(evidence.kind, evidence.tensor, _wording(message, evidence), mismatch, least_ratio)

    def shows_in(self, message: str, evidence: Evidence | None, ratio: float | None) -> bool:
        return (
            evidence is not None
            and (evidence.kind, evidence.tensor, _wording(message, evidence)) == (self.kind, self.tensor, self.wording)
            and (self.mismatch is None or self.mismatch in _mismatches(evidence))
            and (ratio or 0.0) >= self.least_ratio
        )


def without_numbers(text: str) -> str:
    return _LISTS.sub("()", _NUMBERS.sub("#", " ".join(_SECOND_CALL.sub("", text).split())))


def _wording(message: str, evidence: Evidence) -> str:
    return "" if evidence.kind in _TOLD_BY_TENSOR else without_numbers(message)


def _mismatches(evidence: Evidence) -> list[tuple[str, str]]:
    """A gain or too much noise has no worst element. It is an error in finite values, as a smaller case may show."""
    return [(_class_of(it.got), _class_of(it.expected)) for it in evidence.worst] or [("finite", "finite")]


def _class_of(value: Scalar) -> str:
    return "finite" if math.isfinite(value) else "nan" if math.isnan(value) else "infinite"
