"""On GitHub Actions, a step summary and annotations at the specs' lines."""

import os

from opconform.core.report import Report
from opconform.report.verdict import verdict_of


def publish(report: Report) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a") as file:
            file.write(verdict_of(report).headline)
