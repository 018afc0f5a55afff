"""Failures grouped by likely cause, so that the many results that one bug turns red read as one finding."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from opconform.core.result import FAILING, PASSING, Result, Status
from opconform.report.conditions import Condition, Passing, Traits, traits_of
from opconform.report.text import listed

_Outcomes: TypeAlias = dict[tuple[str, str, str], Status]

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
_MOST_SYMPTOMS = 8
_PARTICULARS = re.compile(r"\b(b?float|u?int)\d*|\b(bool|double)\b|0x[0-9a-f]+|-?\d[\d.]*(e[-+]?\d+)?")
_SHAPES = re.compile(r"[(\[{][#, ]*[)\]}]")


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Failures of one backend that look alike.

    Attributes:
        example: The one to start from: the smallest that shows the patterns.
        conditions: What all of their cases have, and passing cases of the same operators lack.
        patterns: What the wrong elements look like, each with a count unless it holds for all.
        passing: How many results of the same operators and checks pass on this backend.
        elsewhere: The other backends on which all of these results pass, or all fail.
    """

    results: Sequence[Result]
    example: Result
    conditions: Sequence[str]
    patterns: Sequence[str]
    passing: int
    elsewhere: str

    @property
    def backend(self) -> str:
        return self.example.backend

    @property
    def ops(self) -> list[str]:
        return sorted({result.op for result in self.results})

    @property
    def extent(self) -> str:
        others = f"; the same cases {self.elsewhere}" if self.elsewhere else ""
        return f"{len(self.results):,} failing, {self.passing:,} passing{others}"

    @property
    def title(self) -> str:
        """Such as "norm on native: wrong values in gradient"."""
        checks = list(dict.fromkeys(result.check for result in self.results))
        kind = _kind(self.example)
        obvious = kind in ("distribution", "seed", "accepted") or (checks == ["output"] and kind != "values")
        where = "" if obvious else f" in {listed(checks)}"
        return f"{listed(self.ops)} on {self.backend}: {_WORDS.get(kind, 'fails')}{where}"


@dataclass
class _Cluster:
    """Results with one symptom: a pattern, or a message less its particulars. It is empty if they show none."""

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
    passing = Passing(results)
    kinds: dict[tuple[str, str], list[_Cluster]] = defaultdict(list)
    for (backend, _, _, kind), bucket in buckets.items():
        kinds[backend, kind] += _clusters(bucket, passing)
    groups = [group for (_, kind), clusters in kinds.items() for group in _joined(kind, clusters, passing)]
    failing_ids = {result.id for group in groups for result in group}
    outcomes: dict[str, _Outcomes] = defaultdict(dict)
    for result in results:
        if result.id in failing_ids:
            outcomes[result.backend][result.id, result.check, result.variant] = result.status
    findings = [_finding(group, passing, _elsewhere(group, outcomes)) for group in groups]
    return sorted(findings, key=lambda finding: (_kind(finding.example) != "crash", -len(finding.results)))


def _kind(result: Result) -> str:
    return result.evidence.kind if result.evidence else result.status


def _symptoms(result: Result) -> Sequence[str]:
    if _kind(result) in ("error", "crash"):
        line = result.message.partition("\n")[0][:300].replace(result.op, "#")
        return [_SHAPES.sub("()", _PARTICULARS.sub("#", line))]
    return result.evidence.patterns if result.evidence else ()


def _clusters(bucket: list[Result], passing: Passing) -> list[_Cluster]:
    """Splits by the commonest symptom, and keeps a smaller part apart only if the larger cannot account for it.

    One bug shows its pattern only where there is room for it: a lost tail is all of a short tensor.
    """
    clusters: list[_Cluster] = []
    by_symptom: dict[str, list[int]] = defaultdict(list)
    for place, result in enumerate(bucket):
        for symptom in _symptoms(result):
            by_symptom[symptom].append(place)
    left = dict(enumerate(bucket))
    for symptom, places in [
        *sorted(by_symptom.items(), key=lambda pair: -len(pair[1]))[:_MOST_SYMPTOMS],
        ("", [*left]),
    ]:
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
        tests = [found.holds for found in cluster.conditions if found.subject != "size"]
        if not tests and has_symptom and cluster.conditions:
            continue
        if all(test(traits) for traits in map(traits_of, members) for test in tests):
            cluster.results += members
            return []
    return members


def _joined(kind: str, clusters: list[_Cluster], passing: Passing) -> list[list[Result]]:
    """One bug in shared code shows in several operators and checks. The best-attested cluster sets the terms."""
    leaders: list[_Cluster] = []
    for cluster in sorted(clusters, key=lambda cluster: (not cluster.conditions, -len(cluster.results))):
        failing = [*map(traits_of, cluster.results)]
        peers = passing.beside(cluster.results)
        for leader in leaders:
            if _same_symptom(leader, cluster) and _same_conditions(kind, leader, cluster, failing, peers):
                leader.results += cluster.results
                break
        else:
            leaders.append(cluster)
    return [leader.results for leader in leaders]


def _same_symptom(leader: _Cluster, cluster: _Cluster) -> bool:
    if leader.symptom == cluster.symptom:
        return True
    return 2 * sum(leader.symptom in _symptoms(result) for result in cluster.results) >= len(cluster.results)


def _same_conditions(
    kind: str, leader: _Cluster, cluster: _Cluster, failing: Sequence[Traits], peers: Sequence[Traits]
) -> bool:
    if not leader.conditions:
        # Short of one message, or of operators that fail throughout in one way, the causes could be any.
        return kind == "error" or (not peers and (bool(leader.symptom) or kind not in ("values", "distribution")))

    def expected_to_fail(traits: Traits) -> bool:
        return all(condition.holds(traits) for condition in leader.conditions)

    if not all(map(expected_to_fail, failing)):
        return False
    alike = {found.phrase for found in leader.conditions} == {found.phrase for found in cluster.conditions}
    return alike or sum(map(expected_to_fail, peers)) < len(failing)


def _elsewhere(group: Sequence[Result], outcomes: Mapping[str, _Outcomes]) -> str:
    """Where every backend fails alike, the spec or the reference is the first suspect."""
    seen = {
        backend: {statuses.get((result.id, result.check, result.variant)) for result in group}
        for backend, statuses in outcomes.items()
        if backend != group[0].backend
    }
    passes = [backend for backend, statuses in seen.items() if statuses <= PASSING]
    fails = [backend for backend, statuses in seen.items() if statuses <= {*FAILING, "xfail"}]
    return "; ".join(f"{verb} on {listed(names)}" for verb, names in (("pass", passes), ("fail", fails)) if names)


def _finding(group: list[Result], passing: Passing, elsewhere: str) -> Finding:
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
        elsewhere=elsewhere,
    )
