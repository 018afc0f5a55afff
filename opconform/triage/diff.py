"""What changed between two runs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from opconform.core.errors import UsageError
from opconform.core.exit_codes import ExitCode
from opconform.core.report import Report
from opconform.core.result import FAILING, NOT_RUN, PASSING, Result
from opconform.report.matrix import backend_labels
from opconform.report.text import counted
from opconform.report.verdict import Verdict

# Below this share of the allowance, an error can change many times over and mean nothing.
_DRIFT_FLOOR = 0.01
_FATAL = ("crash", "timeout")


class Category(Enum):
    """In the order of the report. The values are its headings."""

    NEW_FAILURE = "New failures"
    LOST_SUPPORT = "Lost support"
    LESS_ACCURATE = "Accuracy drift, for the worse"
    UNCHECKED = "No longer checked"
    FIXED = "Fixes"
    GAINED_SUPPORT = "Gained support"
    MORE_ACCURATE = "Accuracy drift, for the better"
    ADDED = "Newly checked"
    OTHER = "Other changes"


REGRESSIONS = frozenset({Category.NEW_FAILURE, Category.LOST_SUPPORT})
DOUBTS = frozenset({Category.LESS_ACCURATE, Category.UNCHECKED})


@dataclass(frozen=True)
class Change:
    """One result in both runs, or with None for the run that lacks it. `latest` is the new one if there is one."""

    old: Result | None
    new: Result | None
    latest: Result

    @property
    def growth(self) -> float:
        """The new error over the old, both as shares of the allowance."""
        if not (self.old and self.new) or self.old.worst_ratio is None or self.new.worst_ratio is None:
            return 1.0
        before, after = self.old.worst_ratio, self.new.worst_ratio
        if max(before, after) < _DRIFT_FLOOR:
            return 1.0
        return after / before if before else math.inf


@dataclass(frozen=True, kw_only=True)
class Diff:
    """`backends` maps each label of the old run to the label that it was compared with."""

    old: Report
    new: Report
    backends: dict[str, str]
    changes: dict[Category, list[Change]]
    compared: int
    regressions: frozenset[Category]

    @property
    def exit_code(self) -> ExitCode:
        if self.regressions & self.changes.keys():
            return ExitCode.FAILED
        return ExitCode.PASSED if self.compared and self.new.complete else ExitCode.NOTHING_CHECKED

    @property
    def verdict(self) -> Verdict:
        changed = sum(map(len, self.changes.values()))
        regressed = sum(len(self.changes.get(category, ())) for category in self.regressions)
        detail = f"{counted(regressed, 'regression')}, {counted(changed - regressed, 'other change')}, "
        detail += f"{counted(self.compared, 'result')} compared"
        if regressed:
            return Verdict("REGRESSED", "bad", detail)
        if self.exit_code:
            return Verdict("INCOMPLETE" if self.compared else "NOTHING COMPARED", "doubtful", detail)
        return Verdict("NO REGRESSION", "good", detail)

    @property
    def warnings(self) -> Iterator[str]:
        for name, report in (("old", self.old), ("new", self.new)):
            if not report.complete:
                yield f"The {name} run is incomplete."
        if self.old.seed != self.new.seed:
            yield (
                f"The seeds differ ({self.old.seed} and {self.new.seed}), so the data does: "
                "a change may come from that, and accuracy is not compared."
            )
        versions = [report.environment.get("opconform") for report in (self.old, self.new)]
        if versions[0] != versions[1]:
            yield f"The versions of opconform differ ({versions[0]} and {versions[1]}), and allowances may too."
        if not self.compared:
            yield "The runs have no result in common. If the backends' labels differ, pair them with --backends."


def compare(
    old: Report,
    new: Report,
    *,
    pairs: Sequence[tuple[str, str]] = (),
    drift_factor: float,
    strict: bool = False,
) -> Diff:
    """With `pairs` of an old and a new label, only those backends are compared. `strict` widens what regresses."""
    backends = _paired(old, new, pairs)
    before: dict[tuple[str, ...], Result] = {
        (r.id, backends[r.backend], r.check, r.variant): r for r in old.results if r.backend in backends
    }
    after = [result for result in new.results if not pairs or result.backend in backends.values()]
    matched = [Change(before.pop(result.key, None), result, result) for result in after]
    changes = defaultdict(list)
    for change in [*matched, *(Change(result, None, result) for result in before.values())]:
        if category := _category(change) or (_drift(change, drift_factor) if old.seed == new.seed else None):
            changes[category].append(change)
    return Diff(
        old=old,
        new=new,
        backends=backends,
        changes={category: changes[category] for category in Category if category in changes},
        compared=sum(change.old is not None for change in matched),
        regressions=REGRESSIONS | DOUBTS if strict else REGRESSIONS,
    )


def _paired(old: Report, new: Report, pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    before, after = backend_labels(old), backend_labels(new)
    if not pairs:
        return {before[0]: after[0]} if len(before) == len(after) == 1 else {label: label for label in before}
    for name, known, given in zip(("old", "new"), (before, after), zip(*pairs, strict=True), strict=True):
        for label in given:
            if label not in known:
                raise UsageError(f'the {name} report has no backend "{label}". It has {", ".join(known) or "none"}.')
            if given.count(label) > 1:
                raise UsageError(f'the {name} backend "{label}" is paired twice.')
    return dict(pairs)


def _category(change: Change) -> Category | None:
    old, new = (result.status if result else None for result in (change.old, change.new))
    if old == new or (old in PASSING and new in PASSING):
        return None
    if new in FAILING:
        # A wrong value that becomes a crash costs more than it did.
        return Category.NEW_FAILURE if old not in FAILING or (new in _FATAL and old not in _FATAL) else Category.OTHER
    if new in (None, "skip"):
        return None if old is None or old in NOT_RUN else Category.UNCHECKED
    if old in (None, "skip"):
        return None if new == "unsupported" else Category.ADDED
    if old in PASSING:
        # That a failure is known does not make it old.
        return Category.LOST_SUPPORT if new == "unsupported" else Category.NEW_FAILURE
    if new in PASSING:
        return Category.GAINED_SUPPORT if old == "unsupported" else Category.FIXED
    return Category.OTHER


def _drift(change: Change, factor: float) -> Category | None:
    if change.latest.status not in PASSING:
        return None
    growth = change.growth
    return Category.LESS_ACCURATE if growth >= factor else Category.MORE_ACCURATE if growth <= 1 / factor else None
