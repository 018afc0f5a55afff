"""Reads a YAML file into nodes, within limits, and without building any object that the file names.

The tree is put together here from libyaml's events, since its own composer recurses without bound.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from yaml import AliasEvent, DocumentStartEvent, MappingStartEvent, ScalarEvent

from opconform.core.errors import Location, SpecError
from opconform.spec import limits
from opconform.spec.nodes import Items, Node, Problems, Table, Text, error_at
from opconform.spec.spelling import quoted
from opconform.spec.syntax import TOO_DEEP, syntax_error

_YAML_TAG = "tag:yaml.org,2002:"
_DATA_TAGS = frozenset(_YAML_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map", "merge"))
_CHARACTERS_PER_VALUE = 16
_BRACKETS = str.maketrans("()", "[]")


def display_path(path: str | Path) -> str:
    """The path as a user would type it: relative if it lies under the current folder."""
    absolute = Path(os.path.abspath(path)) if ".." not in Path(path).parts else Path(path).resolve()  # noqa: PTH100
    here = Path.cwd()
    return str(absolute.relative_to(here) if absolute.is_relative_to(here) else path)


def read_documents(path: str | Path, problems: Problems, *, required: bool = False) -> list[Node]:
    """The documents of a file that are not empty. What is wrong, such as none when `required`, goes to `problems`."""
    file = display_path(path)
    documents: list[Node] = []
    with problems:
        data = _read_bytes(path, file)
        try:
            _Composer(file, problems).compose(data, documents)
        except yaml.YAMLError as error:
            raise syntax_error(error, data, file) from None
        if required and all(document.is_null for document in documents):
            raise error_at(Location(file), "the file is empty.")
    return [document for document in documents if not document.is_null]


class _ParsedText(Text):
    """A scalar from a file, where text in parentheses stands for a list."""

    __slots__ = ()

    def sequence(self) -> Sequence[Node] | None:
        return _read_tuple(self) if self.value.startswith("(") and self.value.endswith(")") else None


def _read_tuple(node: Text) -> Sequence[Node]:
    """The items of text such as (4, 8)."""
    documents: list[Node] = []
    problems = Problems()
    try:
        if not set(node.value) & set("&*{\n"):
            _Composer(node.file, problems, node.line, node.column).compose(node.value.translate(_BRACKETS), documents)
    except yaml.YAMLError:
        documents.clear()
    if len(documents) != 1 or not isinstance(documents[0], Items) or problems.found:
        raise node.unexpected("a list such as [4, 8]")
    return documents[0].children


def _read_bytes(path: str | Path, file: str) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise error_at(Location(file), f"cannot read the file: {error.strerror}.") from None
    if len(data) > limits.FILE_BYTES:
        cause = f"the file is larger than the limit of {limits.FILE_BYTES >> 20} MiB. Keep large arrays in .npy files."
        raise error_at(Location(file), cause)
    return data


class _Composer:
    """Builds the documents of one file. `line` and `column` say where in it the text begins."""

    def __init__(self, file: str, problems: Problems, line: int = 0, column: int = 0) -> None:
        self.file, self.problems, self.line, self.column = file, problems, line, column
        self.anchors: dict[str, tuple[Node, int, int] | None] = {}  # with weight and height; None until it is closed
        self.weight = 0  # the values so far, with aliases expanded
        self.aliased = 0
        self.deepest = 0

    def compose(self, data: bytes | str, documents: list[Node]) -> None:
        self.next_event = yaml.CSafeLoader(data).get_event
        while event := self.next_event():
            if type(event) is DocumentStartEvent:
                document = self._node(self.next_event(), 0)
                self.next_event()  # its end: until then, it may turn out to be the start of a syntax error
                documents.append(document)

    def _error(self, event: Any, cause: str) -> SpecError:
        mark = event.start_mark
        return error_at(Location(self.file, self.line + mark.line + 1, self.column + mark.column + 1), cause)

    def _node(self, event: Any, depth: int) -> Node:
        if type(event) is AliasEvent:
            return self._alias(event, depth)
        if event.tag not in (None, "!") and event.tag not in _DATA_TAGS:
            tag = quoted(event.tag.replace(_YAML_TAG, "!!"))
            self.problems.add(self._error(event, f"the tag {tag} is not allowed: this file holds plain data."))
        if event.anchor is None:
            return self._value(event, depth)
        self.anchors[event.anchor] = None
        weight, deepest = self.weight, self.deepest
        self.deepest = depth
        node = self._value(event, depth)
        self.anchors[event.anchor] = node, self.weight - weight, self.deepest - depth
        self.deepest = max(self.deepest, deepest)
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        if event.anchor not in self.anchors:
            raise self._error(event, f"there is no anchor {quoted(event.anchor)} above this alias.")
        if (anchored := self.anchors[event.anchor]) is None:
            raise self._error(event, f"the alias {quoted(event.anchor)} is inside its own anchor.")
        node, weight, height = anchored
        self._descend(event, depth + height)
        self.weight += weight
        self.aliased += weight
        if self.aliased > limits.ALIASED_VALUES:
            raise self._error(event, f"aliases expand to more than the limit of {limits.ALIASED_VALUES:,} values.")
        return node

    def _descend(self, event: Any, depth: int) -> None:
        if depth > self.deepest:
            self.deepest = depth
            if depth > limits.NESTING:
                raise self._error(event, TOO_DEEP)

    def _value(self, event: Any, depth: int) -> Node:
        mark = event.start_mark
        line, column = self.line + mark.line, self.column + mark.column
        if type(event) is ScalarEvent:
            self.weight += 1 + len(event.value) // _CHARACTERS_PER_VALUE
            return _ParsedText(self.file, line, column, event.value, not event.style and event.tag != _YAML_TAG + "str")
        self._descend(event, depth + 1)
        self.weight += 1
        children = []
        has_tuple = False
        while not isinstance(child := self.next_event(), yaml.CollectionEndEvent):
            children.append(node := self._node(child, depth + 1))
            has_tuple = has_tuple or (isinstance(node, Text) and node.value[:1] == "(")
        is_table = type(event) is MappingStartEvent
        if has_tuple and event.flow_style:
            children = _rejoin_tuples(children, is_table)
        if is_table:
            return Table(self.file, line, column, self._pairs(children))
        return Items(self.file, line, column, children)

    def _pairs(self, children: list[Node]) -> dict[str, tuple[Text, Node]]:
        pairs: dict[str, tuple[Text, Node]] = {}
        merged: dict[str, tuple[Text, Node]] = {}
        for written, value in zip(children[::2], children[1::2], strict=True):
            key = written if isinstance(written, Text) else _list_key(written)
            if key.value == "<<" and key.plain:
                for source in value.items():
                    for name, inherited in source.entries():
                        merged.setdefault(name.value, (name, inherited))
            elif key.value in pairs:
                first = pairs[key.value][0].location.line
                cause = f"duplicate key {quoted(key.value)}: it is also on line {first}. Remove one of them."
                self.problems.add(key.error(cause))
            else:
                pairs[key.value] = key, value
        return {**merged, **pairs} if merged else pairs


def _list_key(key: Node) -> Text:
    """An index written as a list, [3, -1], is the key "3, -1"."""
    if not isinstance(key, Items):
        raise key.unexpected("a key")
    return _ParsedText(key.file, key.line, key.column, ", ".join(part.text("a key") for part in key.children), False)


def _rejoin_tuples(children: list[Node], is_table: bool) -> list[Node]:
    """Inside brackets YAML cuts (4, 8) at the comma, and in a mapping it takes the rest for keys without values."""
    joined: list[Node] = []
    place = 0
    while place < len(children):
        first = children[place]
        end = _tuple_end(children, place)
        if isinstance(first, Text) and end > place:
            parts = [part.value for part in children[place : end + 1] if isinstance(part, Text) and part.value]
            first = _ParsedText(first.file, first.line, first.column, ", ".join(parts), True)
            if is_table and place % 2 != end % 2:
                end += 1
        elif end < place:
            raise first.error("this parenthesis is never closed. Write a list in square brackets.")
        joined.append(first)
        place = end + 1
    if is_table and len(joined) % 2:
        raise joined[-1].unexpected("a key with a value")
    return joined


def _tuple_end(children: list[Node], start: int) -> int:
    """The place of the scalar that closes a tuple: `start` if none is opened there, and -1 if none closes it."""
    first = children[start]
    if not (isinstance(first, Text) and first.plain and first.value.startswith("(")):
        return start
    unclosed = 0
    for place in range(start, len(children)):
        part = children[place]
        if not isinstance(part, Text):
            break
        unclosed += part.value.count("(") - part.value.count(")")
        if unclosed <= 0:
            return place
    return -1
