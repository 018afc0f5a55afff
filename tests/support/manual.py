"""The pages of the manual, and their blocks of code."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str

    @property
    def lines(self):
        return self.text.replace("\\\n", "").splitlines()

    @property
    def file(self):
        """The name in a first line such as `# mine.py` or `/* mine.c */`."""
        named = re.fullmatch(r"(?:#|/\*) (\w+\.\w+)(?: \*/)?", self.lines[0])
        return named and named[1]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    """One that is indented, or names no language, is taken for commands."""
    return [
        Block(f"{page.name}:{token.map[0] + 1}", token.info or "sh", token.content)
        for token in tokens(page)
        if token.type in ("fence", "code_block")
    ]


def inline_code(page):
    return [child.content for token in tokens(page) for child in token.children or () if child.type == "code_inline"]
