"""How a command that made a report ends."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from opconform.core.report import Report


def show_and_exit(report: "Report", directory: Path | None) -> NoReturn:
    from opconform.report.github import publish
    from opconform.report.terminal import print_report

    print_report(report, directory)
    publish(report)
    sys.exit(report.exit_code)
