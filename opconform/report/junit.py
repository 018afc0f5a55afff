"""junit.xml: a suite for each backend, a class for each operator, and a test for each result."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html import escape

from opconform.core.report import Report
from opconform.core.result import FAILING, Result, Status
from opconform.report.rerun import rerun_command
from opconform.report.text import check_name, format_index, format_pair, format_ratio, printable, printable_lines
from opconform.report.verdict import run_problems

_ELEMENTS: dict[Status, str] = {
    "fail": "failure",
    "error": "error",
    "crash": "error",
    "timeout": "error",
    "unsupported": "skipped",
    "skip": "skipped",
    "xfail": "skipped",
}


def encode_junit(report: Report) -> Iterator[bytes]:
    # Written as text: a tree of 150,000 elements would take ten times as long.
    suites: dict[str, list[Result]] = {}
    for result in report.results:
        suites.setdefault(result.backend, []).append(result)
    problems = run_problems(report)
    errors: list[Status] = ["error"] * len(problems)
    totals = _counts([*(result.status for result in report.results), *errors])
    yield b'<?xml version="1.0" encoding="utf-8"?>\n'
    yield f'<testsuites name="opconform" {totals} time="{report.seconds:.3f}">\n'.encode()
    if problems:
        yield _suite("opconform", errors, [_problem(place, text) for place, text in enumerate(problems, 1)])
    for backend, results in suites.items():
        yield _suite(backend, [r.status for r in results], [_test(result, report) for result in results])
    yield b"</testsuites>\n"


@lru_cache(maxsize=1024)
def _attribute(text: str) -> str:
    return escape(printable(text))


def _counts(statuses: Sequence[Status]) -> str:
    found = Counter(map(_ELEMENTS.get, statuses))
    return (
        f'tests="{len(statuses)}" failures="{found["failure"]}" errors="{found["error"]}" skipped="{found["skipped"]}"'
    )


def _suite(name: str, statuses: Sequence[Status], tests: Iterable[str]) -> bytes:
    return f'<testsuite name="{_attribute(name)}" {_counts(statuses)}>\n{"".join(tests)}</testsuite>\n'.encode()


def _problem(place: int, text: str) -> str:
    error = f'<error type="run" message="{_attribute(text)}"/>'
    return f'<testcase classname="opconform" name="problem {place} with the run">{error}</testcase>\n'


def _test(result: Result, report: Report) -> str:
    classname = _attribute(f"{result.backend}.{result.op}")
    opening = f'<testcase classname="{classname}" name="{_attribute(result.id)} {_attribute(check_name(result))}"'
    if result.status == "pass":
        return opening + "/>\n"
    if result.status == "xpass":
        note = _attribute(f"xpass: this known failure now passes: {result.known}")
        return f"{opening}><system-out>{note}</system-out></testcase>\n"
    message = f"known failure: {result.known}" if result.status == "xfail" else result.message
    body = ""
    if result.status in FAILING:
        body = escape(printable_lines("\n".join(_details(result, report))), quote=False)
        if result.origin:
            opening += f' file="{_attribute(result.origin.file)}" line="{result.origin.line}"'
    tag = _ELEMENTS[result.status]
    return f'{opening}><{tag} type="{result.status}" message="{_attribute(message)}">{body}</{tag}></testcase>\n'


def _details(result: Result, report: Report) -> Iterator[str]:
    yield result.message
    if result.known:
        yield f"known failure: {result.known}"
    if evidence := result.evidence:
        for element in evidence.worst:
            got, expected = format_pair(element.got, element.expected)
            place = evidence.tensor + format_index(element.index)
            yield f"  {place}: got {got}, expected {expected} ({format_ratio(element.ratio)} × allowed)"
        if evidence.patterns:
            yield f"pattern: {'; '.join(evidence.patterns)}"
        if evidence.log:
            yield evidence.log
    yield f"rerun: {rerun_command(result, report)}"
