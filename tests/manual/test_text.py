"""The links and the names in the README and the pages under docs/."""

import re

import opconform as package
from opconform.cli import main
from support.manual import PAGES, each_page, inline_code
from support.manual_reader import find_command


def text(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", text(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_each_command_in_the_prose_has_the_options_that_it_is_given(page):
    for code in inline_code(page):
        if code.startswith("opconform "):
            command, words = find_command(code.split()[1:])
            options = {name for parameter in command.params for name in parameter.opts + parameter.secondary_opts}
            assert {word for word in words if re.match("--?[a-z]", word)} <= {*options, "--help"}, code


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text(PAGES[0])] == []


def test_every_public_name_and_command_is_in_the_manual():
    manual = "".join(map(text, PAGES))
    names = [*package.__all__, *(f"opconform {name}" for name in main.list_commands(None))]
    assert [name for name in names if not re.search(rf"\b{name}\b", manual)] == []
