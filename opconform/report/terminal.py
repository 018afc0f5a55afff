"""A run's report in the terminal."""

from os import PathLike

from opconform.core.report import Report
from opconform.report.findings import group_failures
from opconform.report.rerun import rerun_command
from opconform.report.text import printable
from opconform.report.verdict import run_problems, verdict_of


def print_report(report: Report, directory: str | PathLike[str] | None = None) -> None:
    for finding in group_failures(report.results):
        result = finding.results[0]
        print(printable(f"{result.status} ({len(finding.results)}) {result.id} {result.backend}: {result.message}"))
        print(f"  {rerun_command(result, report)}")
    for line in (*report.warnings, *run_problems(report)):
        print(printable(line))
    verdict = verdict_of(report)
    print(f"{verdict.headline}: {verdict.detail}")
