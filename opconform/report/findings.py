"""Failures grouped by likely cause, so that the many results that one bug turns red read as one finding."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from opconform.core.result import FAILING, Result, Status
from opconform.report.conditions import Condition, common_conditions, traits_of
from opconform.report.text import listed

_WORDS = {
    "values": "wrong values",
    "shape": "wrong shape",
    "dtype": "wrong dtype",
    "count": "wrong number of outputs",
    "mutation": "an argument was changed",
    "history": "depends on an earlier call",
    "memory": "memory fault",
    "distribution": "wrong distribution",
    "seed": "seed not honoured",
    "accepted": "invalid input not refused",
    "error": "raises on valid input",
    "crash": "crashes",
    "timeout": "gives no answer",
}
_NUMBERS = re.compile(r"0x[0-9a-f]+|-?\d[\d.]*(e[-+]?\d+)?")
_SHAPES = re.compile(r"[(\[{][#, ]*[)\]}]")


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Failures of one backend that look alike.

    Attributes:
        example: The one to start from: the smallest that shows the patterns.
        conditions: What all of their cases have, and passing cases of the same operators lack.
        patterns: What the wrong elements look like, each with a count unless it holds for all.
        passing: How many results of the same operators and checks pass on this backend.
    """

    results: Sequence[Result]
    example: Result
    conditions: Sequence[str]
    patterns: Sequence[str]
    passing: int

    @property
    def backend(self) -> str:
        return self.example.backend

    @property
    def ops(self) -> list[str]:
        return list(dict.fromkeys(result.op for result in self.results))

    @property
    def title(self) -> str:
        """Such as "norm on native: wrong values in gradient"."""
        checks = list(dict.fromkeys(result.check for result in self.results))
        kind = _kind(self.example)
        obvious = kind in ("distribution", "seed", "accepted") or (checks == ["output"] and kind != "values")
        where = "" if obvious else f" in {listed(checks)}"
        return f"{listed(self.ops)} on {self.backend}: {_WORDS.get(kind, 'fails')}{where}"


class _Passing:
    """The results that pass, to set failures against."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._results: dict[tuple[str, str, str], list[Result]] = defaultdict(list)
        for result in results:
            if result.status in ("pass", "xpass"):
                self._results[result.backend, result.op, result.check].append(result)

    def beside(self, group: Sequence[Result]) -> list[Result]:
        keys = dict.fromkeys((result.backend, result.op, result.check) for result in group)
        return [result for key in keys for result in self._results[key]]

    def conditions(self, group: Sequence[Result]) -> list[Condition]:
        failing = {result.id: result for result in group}
        passing = {result.id: result for result in self.beside(group) if result.id not in failing}
        return common_conditions([*map(traits_of, failing.values())], [*map(traits_of, passing.values())])


@dataclass
class _Cluster:
    """Results with one symptom: a pattern, or a message less its numbers. It is empty if they show none."""

    symptom: str
    results: list[Result]
    conditions: list[Condition]


def group_failures(results: Sequence[Result], statuses: Collection[Status] = FAILING) -> list[Finding]:
    """Every failing result is in exactly one finding. Crashes come first, then the largest findings."""
    buckets: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    for result in results:
        if result.status in statuses:
            buckets[result.backend, result.op, result.check, _kind(result)].append(result)
    if not buckets:
        return []
    passing = _Passing(results)
    # One bug in shared code shows in several operators, with the same symptom under the same conditions.
    groups: dict[tuple[object, ...], list[Result]] = defaultdict(list)
    for (backend, op, check, kind), bucket in buckets.items():
        for cluster in _clusters(bucket, passing):
            phrases = frozenset(condition.phrase for condition in cluster.conditions)
            shared = bool(phrases) or (kind != "values" and kind not in ("distribution", "fail"))
            groups[backend, kind, cluster.symptom, phrases, None if shared else (op, check)] += cluster.results
    findings = [_finding(group, passing) for group in groups.values()]
    return sorted(findings, key=lambda finding: (_kind(finding.example) != "crash", -len(finding.results)))


def _kind(result: Result) -> str:
    return result.evidence.kind if result.evidence else result.status


def _symptoms(result: Result) -> Sequence[str]:
    if _kind(result) in ("error", "crash"):
        return [_SHAPES.sub("()", _NUMBERS.sub("#", result.message.partition("\n")[0][:300]))]
    return result.evidence.patterns if result.evidence else ()


def _clusters(bucket: list[Result], passing: _Passing) -> list[_Cluster]:
    """Splits by the commonest symptom, and keeps a smaller part apart only if the larger cannot account for it.

    One bug shows its pattern only where there is room for it: a lost tail is all of a short tensor.
    """
    clusters: list[_Cluster] = []
    by_symptom: dict[str, list[int]] = defaultdict(list)
    for place, result in enumerate(bucket):
        for symptom in _symptoms(result):
            by_symptom[symptom].append(place)
    left = dict(enumerate(bucket))
    for symptom, places in [*sorted(by_symptom.items(), key=lambda pair: -len(pair[1])), ("", [*left])]:
        members = [left.pop(place) for place in places if place in left]
        if members and _kind(members[0]) not in ("error", "crash"):
            members = _not_accounted_for(members, clusters, has_symptom=bool(symptom))
        if members:
            clusters.append(_Cluster(symptom, members, passing.conditions(members)))
    for cluster in clusters:
        cluster.conditions = passing.conditions(cluster.results)
    return clusters


def _not_accounted_for(members: list[Result], clusters: list[_Cluster], *, has_symptom: bool) -> list[Result]:
    """Moves members into the earlier clusters that account for them, and returns the rest."""
    for cluster in clusters:
        # A least size describes where the pattern has room to show, not where the bug is.
        tests = [found.holds for found in cluster.conditions if not found.phrase.endswith("or more")]
        if not tests and has_symptom and cluster.conditions:
            continue
        if all(test(traits) for traits in map(traits_of, members) for test in tests):
            cluster.results += members
            return []
    return members


def _finding(group: list[Result], passing: _Passing) -> Finding:
    counts = Counter(pattern for result in group if result.evidence for pattern in result.evidence.patterns)
    shown = {pattern: count for pattern, count in counts.most_common(3) if 4 * count >= len(group)}

    def awkwardness(result: Result) -> tuple[int, float]:
        shows = len(shown.keys() & result.evidence.patterns) if result.evidence else 0
        shape = traits_of(result).shape
        return -shows, math.inf if shape is None else math.prod(shape)

    return Finding(
        results=group,
        example=min(group, key=awkwardness),
        conditions=[condition.phrase for condition in passing.conditions(group)],
        patterns=[text if count == len(group) else f"{text} (in {count:,})" for text, count in shown.items()],
        passing=len(passing.beside(group)),
    )
