"""The time and memory of a command, and a row of the table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MIB = 2**20
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    """`memory` is the peak over all its processes, with shared pages counted once."""

    seconds: float
    memory: int


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    beside: str
    ratio: str
    target: str
    met: bool | None

    def __str__(self) -> str:
        met = {True: "yes", False: "no", None: ""}[self.met]
        cells = (self.work, self.ours, self.beside, self.ratio, self.target, met)
        return f"| {' | '.join(cells)} |"


def faster(work: str, ours: float, other: str, theirs: float, target: float) -> Row:
    ratio = theirs / ours
    return Row(
        work, f"{ours:.3g} s", f"{other}: {theirs:.3g} s", f"{ratio:.2f}× the speed", f"{target:g}×", ratio >= target
    )


def python(folder: Path, *arguments: object, one_core: bool = False, watch_memory: bool = False) -> Cost:
    """Runs Python with these arguments. It must succeed."""
    core = {min(os.sched_getaffinity(0))} if one_core else None
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            stdout=output,
            stderr=subprocess.STDOUT,
            preexec_fn=(lambda: os.sched_setaffinity(0, core)) if core else None,
        )
        peak = 0
        while watch_memory and process.poll() is None:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(peak, sum(it.memory_full_info().pss for it in [root, *root.children(recursive=True)]))
            time.sleep(_POLL_SECONDS)
        code = process.wait()
        seconds = time.perf_counter() - start
        if code:
            output.seek(0)
            sys.exit(f"{arguments} exited with {code}:\n{output.read().decode()[-2000:]}")
    return Cost(seconds, peak)


def best_in_turns(*measures: Callable[[], Cost]) -> list[Cost]:
    """The quickest of three rounds of each. They take turns, since a shared machine's speed drifts."""
    rounds = [[measure() for measure in measures] for _ in range(3)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)]


def run(folder: Path, *arguments: object, **options: bool) -> Cost:
    return python(folder, "-m", "opconform", "run", *arguments, **options)
