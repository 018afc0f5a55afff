"""Applies known failures to the results of a run, and remembers what each has done."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from opconform.core.backend import Description
from opconform.core.errors import Location
from opconform.core.result import FAILING, Result
from opconform.runner.isolation.backend_argument import parse_backend_argument
from opconform.runner.known.entry import Entry, literal_start, matches
from opconform.runner.plan import Plan
from opconform.runner.scheduling.job import LateCrash


class _Index:
    """Finds the entries that name an id, without trying the patterns of other operators."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._exact: dict[str, list[Entry]] = defaultdict(list)
        self._patterns: dict[str, list[tuple[str, str, Entry]]] = defaultdict(list)
        for entry in entries:
            for pattern in entry.case:
                start = literal_start(pattern)
                if start == pattern:
                    self._exact[pattern].append(entry)
                else:
                    self._patterns[_operator_of(pattern)].append((start, pattern, entry))

    def naming(self, case_id: str) -> Iterator[Entry]:
        yield from self._exact.get(case_id, ())
        for op in (case_id.partition("/")[0], ""):
            for start, pattern, entry in self._patterns.get(op, ()):
                if case_id.startswith(start) and matches(pattern, case_id):
                    yield entry


def _operator_of(pattern: str) -> str:
    """Empty if the pattern can match the cases of several."""
    op, slash, _ = literal_start(pattern).partition("/")
    return op if slash else ""


def _applying(entries: Iterable[Entry], label: str, description: Description) -> list[Entry]:
    given = parse_backend_argument(label).seen_from(Path())
    return [entry for entry in entries if entry.applies_to(given, description)]


class KnownFailures:
    """The known failures in force: the user's `own` entries, and those `shipped` by each backend, by its label."""

    def __init__(
        self, descriptions: Mapping[str, Description], own: Sequence[Entry], shipped: Mapping[str, Sequence[Entry]]
    ) -> None:
        self._own = {entry.location: entry for entry in own}
        self._in_force = {
            label: _applying([*own, *shipped.get(label, ())], label, description)
            for label, description in descriptions.items()
        }
        self._indexes = {label: _Index(entries) for label, entries in self._in_force.items() if entries}
        self._matched: dict[Location, list[Result]] = defaultdict(list)
        self._excused_a_late_crash: set[Location] = set()

    def apply(self, results: Iterable[Result]) -> None:
        """Changes the status of each result that an entry covers."""
        for result in results:
            index = self._indexes.get(result.backend)
            if index and (entries := [entry for entry in index.naming(result.id) if entry.covers(result)]):
                for entry in entries:
                    self._matched[entry.location].append(result)
                self._judge(result, entries)

    def harms(self, *case_ids: str) -> list[str]:
        """The backends whose memory a case of any of these ids may damage without crashing them at once."""
        return [
            label
            for label, index in self._indexes.items()
            if any(entry.crashes_at_times for case_id in case_ids for entry in index.naming(case_id))
        ]

    def excuses(self, late_crash: LateCrash) -> bool:
        index = self._indexes.get(late_crash.backend)
        named = [
            entry
            for case_id in (late_crash.victim, late_crash.culprit)
            if index and case_id
            for entry in index.naming(case_id)
        ]
        excusing = [entry for entry in named if "crash" in entry.status]
        self._excused_a_late_crash.update(entry.location for entry in excusing)
        return bool(excusing)

    def unmatched(self, plan: Plan) -> list[Entry]:
        """The entries that matched no result, although the plan left out nothing that they could be about."""
        idle = [
            entry
            for entry in dict.fromkeys(entry for entries in self._in_force.values() for entry in entries)
            if entry.location not in self._matched
            and (entry.location in self._own or plan.is_shipped_suite)
            and _all_loaded(entry, plan)
        ]
        left_out = _about_cases_left_out(idle, plan)
        return [entry for entry in idle if entry not in left_out]

    def is_mended(self, location: Location) -> bool:
        """Whether one of the user's entries names its cases and backends exactly, and all of them ran and passed."""
        entry, results = self._own.get(location), self._matched.get(location, [])
        if entry is None or not entry.backend or location in self._excused_a_late_crash:
            return False
        named = {(case, backend) for case in entry.case for backend in entry.backend}
        ran = {(result.id, result.backend) for result in results}
        return named == ran and all(result.status == "xpass" for result in results)

    def _judge(self, result: Result, entries: list[Entry]) -> None:
        if result.status == "pass":
            if certain := [entry for entry in entries if not entry.intermittent]:
                result.status, result.known = "xpass", certain[0].reason
        elif result.status in FAILING:
            excusing = [entry for entry in entries if entry.excuses(result)]
            if excusing:
                result.status, result.known = "xfail", excusing[0].reason
            elif capped := [entry for entry in entries if result.status in entry.status]:
                result.known = capped[0].reason
                result.message += f" (beyond the known failure's max_ratio of {capped[0].max_ratio:g})"


def _all_loaded(entry: Entry, plan: Plan) -> bool:
    """Whether --op and --dtype let every case be loaded that the entry could name."""
    selection = plan.selection
    return not selection.dtypes and (
        not selection.ops or all(_operator_of(pattern) in selection.op_names for pattern in entry.case)
    )


def _about_cases_left_out(entries: Sequence[Entry], plan: Plan) -> set[Entry]:
    if not entries or len(plan.cases) == len(plan.loaded):
        return set()
    index, run = _Index(entries), {case.id for case in plan.cases}
    return {entry for case in plan.loaded if case.id not in run for entry in index.naming(case.id)}
