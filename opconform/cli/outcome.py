"""How a command that made a report ends."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from opconform.cli.frame import discard_output

if TYPE_CHECKING:
    from opconform.core.report import Report


def show_and_exit(report: "Report", directory: Path | None) -> NoReturn:
    from opconform.report.github import publish
    from opconform.report.terminal import print_report

    try:
        print_report(report, directory)
        publish(report)
        sys.stdout.flush()
    except BrokenPipeError:  # the exit code must stay the run's
        discard_output()
    sys.exit(report.exit_code)
