"""The README and the pages under docs/, followed as written."""

import re
import shlex
from pathlib import Path

import click
import pytest

import opconform as package
from opconform.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(page):
    """The arguments of each command that stands in a block of code."""
    code = re.findall(r"^```\w*\n(.*?)^```|^ {4}([^\n]*)", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = re.findall(r"^(?:\$ )?opconform ([a-z]+ .*)$", "\n".join(map("".join, code)), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_each_command_has_the_options_that_it_is_given(page):
    for arguments in commands(page):
        command = main
        while isinstance(command, click.Group):
            command = command.get_command(None, arguments.pop(0))
        options = {name for parameter in command.params for name in parameter.opts + parameter.secondary_opts}
        assert {word.partition("=")[0] for word in arguments if re.match("--?[a-z]", word)} <= options


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_every_public_name_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in package.__all__ if not re.search(rf"\b{name}\b", manual)] == []


@pytest.mark.parametrize("page", ["README.md", "docs/backends.md"])
def test_the_worked_examples_pass(page, opconform, tmp_path):
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        (tmp_path / name).write_text(text)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert commands(ROOT / page)
    for arguments in commands(ROOT / page):
        finished = opconform(*arguments, "--dtype", "float32")
        assert finished.code == 0, finished.output
