"""Finds out before the work, not after it, that its results cannot be saved."""

import tempfile
from pathlib import Path

from opconform.core.errors import UsageError


def require_writable(directory: Path, option: str) -> None:
    """Creates the folder. Raises UsageError."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        cause = "it is a file, not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"{option}: cannot write to {directory}: {cause}.") from None
