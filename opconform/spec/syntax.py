"""Turns libyaml's complaints into errors that say what to change."""

from typing import Any

import yaml

from opconform.core.errors import Location, SpecError
from opconform.spec import limits
from opconform.spec.nodes import error_at

TOO_DEEP = f"the nesting is deeper than the limit of {limits.NESTING} levels."
_SYNTAX_HINTS = {
    "mapping values are not allowed": "Check the indentation, and quote any text that holds a colon.",
    "did not find expected key": "Check the indentation.",
    "did not find expected '-'": "Check the indentation.",
    "could not find expected ':'": "A key needs a colon and a space after it.",
    "did not find expected ','": "Check for an unclosed bracket.",
    "cannot start any token": "Quote text that starts with @, % or `, and remove any Markdown fence.",
    "unknown escape": "Write backslashes in single quotes.",
}


def syntax_error(error: Any, data: bytes, file: str) -> SpecError:
    if isinstance(error, yaml.reader.ReaderError):
        before = data[: error.position]
        location = Location(file, before.count(b"\n") + 1, len(before) - before.rfind(b"\n"))
        return error_at(location, f"this is not text that YAML allows: {error.reason}. Save it as UTF-8.")
    mark, complaint = error.problem_mark, error.problem
    lines = data.split(b"\n", mark.line + 1)[max(mark.line - 1, 0) : mark.line + 1] or [b""]
    if "tab character" in complaint or ("any token" in complaint and b"\t" in lines[-1]):
        cause = "YAML allows no tab here. Indent with spaces."
    elif "nesting depth" in complaint:  # libyaml looks ahead, and may meet a limit of its own first
        cause = TOO_DEEP
    elif "\N{NO-BREAK SPACE}".encode() in b"".join(lines):
        cause = f"invalid YAML: {complaint}. Replace the no-break space on this line or the one above."
    else:
        start = error.context_mark
        within = f" {error.context} from line {start.line + 1}" if start and start.line != mark.line else ""
        hint = next((f" {hint}" for part, hint in _SYNTAX_HINTS.items() if part in complaint), "")
        cause = f"invalid YAML: {complaint}{within}.{hint}"
    return error_at(Location(file, mark.line + 1, mark.column + 1), cause)
