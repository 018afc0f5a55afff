"""Brings a known-failure file up to date with a run, and leaves the rest of its text, comments too, as it is."""

import math
import re
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from opconform.core.errors import SpecError
from opconform.core.result import FAILING, Result
from opconform.report.files import replace_files
from opconform.report.text import counted, printable
from opconform.runner.context import block_at, read_lines
from opconform.runner.known.entry import Entry, has_ceiling_ratio
from opconform.runner.known.failures import KnownFailures
from opconform.runner.known.read import read_entries

# Room for other seeds and machines, which move an error without any change to the kernel.
_CEILING_FACTOR = 10
_LIST_ITEM = re.compile(r"( *)- +")


def update_file(file: Path, results: Sequence[Result], known_failures: KnownFailures) -> str:
    """Says what it did. Raises RunnerError."""
    lines = read_lines(str(file))
    entries = read_entries([file]) if file.exists() else []
    added = [_entry_for(result) for result in results if result.status in FAILING]
    mended = [entry for entry in entries if known_failures.is_mended(entry.location)]
    text = _edited(lines, entries, mended, added)
    if _count_entries(text) != len(entries) - len(mended) + len(added):
        # Its layout, such as a list in brackets, cannot be edited line by line.
        mended = []
        text = "\n".join([*lines, "---", "known:", _dumped(added, "  ")] if added else [*lines, ""])
    if added or mended or not file.exists():
        replace_files({file.resolve(): [text.encode()]})
    return f"{file}: added {counted(len(added), 'known failure')}, and removed {len(mended):,} that now pass."


def _edited(lines: list[str], entries: list[Entry], mended: list[Entry], added: list[dict[str, Any]]) -> str:
    item = _LIST_ITEM.match(lines[entries[-1].location.line - 1]) if entries else None
    dropped = {
        entry.location.line + offset for entry in mended for offset in range(len(block_at(lines, entry.location)))
    }
    kept = [line for number, line in enumerate(lines, 1) if number not in dropped]
    if not any(line.startswith("known:") for line in kept):
        kept.append("known:")
    return "\n".join([*kept, _dumped(added, item[1] if item else "  ")])


def _dumped(added: list[dict[str, Any]], indent: str) -> str:
    if not added:
        return ""
    return textwrap.indent(yaml.dump(added, Dumper=yaml.CSafeDumper, sort_keys=False, width=110), indent)


def _count_entries(text: str) -> int | None:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".yaml") as draft:
        draft.write(text)
        draft.flush()
        try:
            return len(read_entries([draft.name]))
        except SpecError:
            return None


def _entry_for(result: Result) -> dict[str, Any]:
    entry: dict[str, Any] = {"case": result.id, "backend": result.backend, "check": result.check}
    if result.variant:
        entry["variant"] = result.variant
    if result.status != "fail":
        entry["status"] = result.status
    elif has_ceiling_ratio(result) and math.isfinite(ceiling := _CEILING_FACTOR * max(result.worst_ratio or 1, 1)):
        entry["max_ratio"] = float(f"{ceiling:.2g}")
    return {**entry, "reason": f"Not diagnosed yet: {printable(result.message)}"}
