"""`opconform --help`, beside a click program that does nothing."""

from collections.abc import Iterator
from pathlib import Path

from measure import Row, python


def rows(folder: Path) -> Iterator[Row]:
    ours, bare = (
        min(python(folder, "-c", program, "--help").seconds for _ in range(10))
        for program in ("from opconform.cli import main; main()", "import click; click.command()(lambda: None)()")
    )
    beside = f"bare click: {bare * 1000:.0f} ms"
    yield Row(
        "`opconform --help`", f"{ours * 1000:.0f} ms", beside, f"{ours / bare:.2f}× the time", "2×", ours <= 2 * bare
    )
