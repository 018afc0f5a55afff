"""The progress bar of a run."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from opconform.core.result import FAILING, Result

_SECONDS_BETWEEN_FRAMES = 0.1


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[Sequence[Result]], None]]:
    """Gives a function to call with the results of each of `total` cases. It draws only on a terminal."""
    if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        yield lambda results: None
        return

    from rich.console import Console  # slow to import, and a run in CI never needs it
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    # No thread draws, and the streams stay as they are, since the runner forks while the bar is up.
    progress = Progress(
        BarColumn(bar_width=None, complete_style="cyan", finished_style="cyan"),
        MofNCompleteColumn(),
        TextColumn("cases"),
        TextColumn("{task.fields[failing]}", style="bold red"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        expand=True,
    )
    task = progress.add_task("", total=total, failing="")
    done = failing = 0
    drawn = 0.0

    def advance(results: Sequence[Result]) -> None:
        nonlocal done, failing, drawn
        done += 1
        failing += sum(result.status in FAILING for result in results)
        if done == total or time.monotonic() - drawn > _SECONDS_BETWEEN_FRAMES:
            drawn = time.monotonic()
            with suppress(OSError):  # a terminal that has gone must not cost the run
                progress.update(task, completed=done, failing=f"{failing:,} failing" if failing else "", refresh=True)

    progress.start()
    try:
        yield advance
    finally:
        with suppress(OSError):
            progress.stop()
