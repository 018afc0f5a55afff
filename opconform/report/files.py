"""Puts the reports on disk, so that a reader sees the old file or the new one and never a part."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from opconform.core.errors import RunnerError
from opconform.core.report import Report
from opconform.report.html_file import encode_html
from opconform.report.json_file import encode_report
from opconform.report.junit import encode_junit

ENCODERS: Mapping[str, Callable[[Report], Iterable[bytes]]] = {
    "report.json": encode_report,
    "junit.xml": encode_junit,
    "report.html": encode_html,
}


def write_reports(report: Report, directory: str | os.PathLike[str], names: Iterable[str] = ENCODERS) -> None:
    """Raises RunnerError if they cannot be written, and then leaves the earlier reports as they were."""
    replace_files({Path(directory, name): ENCODERS[name](report) for name in names})


def replace_files(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """Writes all before it replaces any, so that a full disk cannot leave reports of two runs side by side."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.tmp") for path in contents}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.writelines(contents[path])
                file.flush()
                os.fsync(file.fileno())  # some file systems admit to being full only here
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise RunnerError(f"cannot write {path}: {error.strerror or error}.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
