"""GitHub-flavoured Markdown in which foreign text stays text."""

import re
from collections.abc import Iterable, Sequence

from opconform.report.text import printable

MARKS = {"good": "✅", "bad": "❌", "doubtful": "⚠️"}
_PUNCTUATION = re.compile(r"[\\`*\[\]<>&|~#!$@:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )")


def plain(text: str) -> str:
    """Inline text that gives no markup, link or HTML."""
    return _PUNCTUATION.sub(lambda match: f"&#{ord(match[0])};", printable(text).strip())


def code(text: str) -> str:
    """Inline code. A code span cannot hold every character within a table, so this is the HTML element."""
    return f"<code>{plain(text)}</code>"


def fenced(text: str) -> str:
    """A block of one line, to be copied as it is."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}sh\n{printable(text)}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
