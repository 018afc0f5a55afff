"""Reads known-failure files."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opconform.core.backend import Description
from opconform.core.case import CHECKS
from opconform.core.result import FAILING, STATUSES
from opconform.runner.known.entry import Entry
from opconform.spec.document import read_documents
from opconform.spec.nodes import Node, Problems

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_EXCUSABLE = [status for status in STATUSES if status in FAILING]


def read_entries(paths: Iterable[str | Path]) -> list[Entry]:
    """Raises SpecError with all that is wrong with them."""
    problems = Problems()
    entries = []
    for path in paths:
        for document in read_documents(path, problems):
            with problems:
                if document.sequence() is not None:
                    raise document.error('the list of known failures belongs under the key "known".')
                for _, listed in document.known_entries(("known",), problems):
                    for node in () if listed.is_null else listed.items():
                        with problems:
                            entries.append(_entry(node, problems))
    problems.raise_if_any()
    return entries


def read_shipped(descriptions: Mapping[str, Description]) -> dict[str, list[Entry]]:
    """Those that each backend ships, by its label."""
    return {label: read_entries(map(Path, facts.known_failures)) for label, facts in descriptions.items()}


def _entry(node: Node, problems: Problems) -> Entry:
    fields: dict[str, Any] = {"case": (), "reason": ""}
    for key, value in node.known_entries(_READERS, problems):
        with problems:
            fields[key] = _READERS[key](value)
    given = {key.value for key, _ in node.entries()}
    for key in ("case", "reason"):
        if key not in given:
            problems.add(node.error(f'a known failure needs a "{key}".'))
    return Entry(location=node.location, **fields)


def _some(read: Callable[[Node], Any]) -> Callable[[Node], tuple[Any, ...]]:
    def read_each(node: Node) -> tuple[Any, ...]:
        if not node.items():
            raise node.error("this list is empty.")
        return tuple(map(read, node.items()))

    return read_each


def _text(node: Node) -> str:
    return node.text()


def _reason(node: Node) -> str:
    if not (reason := node.text("the reason").strip()):
        raise node.error("the reason is empty.")
    return reason


def _versions(node: Node) -> "SpecifierSet":
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    text = node.text("a range of versions").strip()
    try:
        return SpecifierSet(f"=={text}.*" if text.replace(".", "").isdigit() else text)
    except InvalidSpecifier:
        raise node.unexpected('a range of versions such as ">=1.20,<1.33"') from None


def _ceiling(node: Node) -> float:
    if not node.number() >= 1:
        raise node.unexpected("a ratio of error to allowance of at least 1")
    return node.number()


_READERS: Mapping[str, Callable[[Node], Any]] = {
    "case": _some(_text),
    "backend": _some(_text),
    "check": _some(lambda node: node.choice(CHECKS, "check")),
    "variant": _some(_text),
    "status": _some(lambda node: node.choice(_EXCUSABLE, "failing status")),
    "versions": _versions,
    "when": lambda node: {key.value: _some(_text)(value) for key, value in node.entries()},
    "max_ratio": _ceiling,
    "intermittent": lambda node: node.boolean(),
    "kind": lambda node: node.choice(("defect", "limitation"), "kind"),
    "reason": _reason,
}
