"""YAML values that know where they stand. Each is read as the type that its key calls for, so `no` can be a name."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from types import TracebackType
from typing import Any, TypeVar

from opconform.core.dtypes import Scalar
from opconform.core.errors import Location, Problem, SpecError
from opconform.spec import limits
from opconform.spec.spelling import parse_number, quoted, suggest

T = TypeVar("T")
Word = TypeVar("Word", bound=str)

_WORD = re.compile(r"[^,\s]([^,]*[^,\s])?")
_NULLS = frozenset({"", "~", "null", "Null", "NULL", "None"})
_TRUTHS = {"true": True, "false": False}
_SWITCHES = {**_TRUTHS, "yes": True, "no": False, "on": True, "off": False}


def error_at(location: Location, cause: str) -> SpecError:
    """A cause may quote a spec, so anything that a terminal would act on is spelt out."""
    if not cause.isprintable():
        if "\N{NO-BREAK SPACE}" in cause:
            cause += " Replace the no-break space with an ordinary one."
        cause = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in cause)
    return SpecError([Problem(location, cause)])


class Problems:
    """Gathers errors to show them all at once. `with problems:` records a SpecError and goes on after the block."""

    def __init__(self) -> None:
        self.found: dict[Problem, None] = {}
        self.count = 0  # with repeats, as when many cases share a bad default

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if not isinstance(error, SpecError) or len(self.found) > limits.PROBLEMS:
            return False
        self.add(error)
        return True

    def add(self, error: SpecError) -> None:
        """Raises what has been found once that is too much to read."""
        self.count += len(error.problems)
        self.found.update(dict.fromkeys(error.problems))
        if len(self.found) > limits.PROBLEMS:
            *shown, last = self.found
            raise SpecError([*shown, Problem(last.location, f"stopped after {len(shown):,} errors.")])

    def raise_if_any(self) -> None:
        if self.found:
            raise SpecError(sorted(self.found, key=lambda p: (p.location.file, p.location.line, p.location.column)))


class Node:
    """A value in a file. A method that reads it raises SpecError, at its place, if it is of another type."""

    __slots__ = ("column", "file", "line")
    file: str
    line: int  # from 0, as is the column
    column: int

    @property
    def location(self) -> Location:
        return Location(self.file, self.line + 1, self.column + 1)

    @property
    def is_null(self) -> bool:
        return False

    def error(self, cause: str) -> SpecError:
        return error_at(self.location, cause)

    def unexpected(self, wanted: str) -> SpecError:
        return self.error(f"expected {wanted}, but found {self}.")

    def text(self, wanted: str = "text") -> str:
        raise self.unexpected(wanted)

    def parsed(self, parse: Callable[[str], T], wanted: str) -> T:
        """The text as read by a function that raises ValueError with the cause."""
        try:
            return parse(self.text(wanted))
        except ValueError as error:
            raise self.error(str(error)) from None

    def number(self) -> int | float:
        return self.parsed(parse_number, "a number")

    def integer(self, low: int, high: int) -> int:
        number = self.number()
        if not (low <= number <= high and number == int(number)):
            raise self.unexpected(f"a whole number from {low} to {high}")
        return int(number)

    def element(self) -> Scalar:
        """A number, true or false."""
        truth = _TRUTHS.get(self.text("a number").lower())
        return self.number() if truth is None else truth

    def switch(self) -> bool | None:
        """What it says if it is true, false, yes, no, on or off."""
        return None

    def boolean(self) -> bool:
        if (switch := self.switch()) is None:
            raise self.unexpected("true or false")
        return switch

    def choice(self, choices: Collection[Word], noun: str) -> Word:
        """The choice that it spells, in any case and with - or _."""
        text = self.text(f"a {noun}")
        word = text.strip().casefold().replace("-", "_")
        for choice in choices:
            if choice.casefold().replace("-", "_") == word:
                return choice
        raise self.error(f"there is no {noun} {quoted(text)}.{suggest(text, choices)}")

    def sequence(self) -> Sequence["Node"] | None:
        """Its items, if it is a list or is written like a tuple."""
        return None

    def items(self) -> Sequence["Node"]:
        """Its items, where one value may stand for a list of one."""
        items = self.sequence()
        return [self] if items is None else items

    def words(self) -> Sequence["Node"]:
        """Its items, where the brackets may be left out."""
        return self.items()

    def entries(self) -> Collection[tuple["Text", "Node"]]:
        """Its keys and values."""
        raise self.unexpected("keys with values")

    def known_entries(self, known: Collection[str], problems: Problems) -> Iterator[tuple[str, "Node"]]:
        """The entries with known keys. Each of the others is a problem."""
        for key, value in self.entries():
            if key.value in known:
                yield key.value, value
            else:
                problems.add(key.unknown("unknown key", known))

    def data(self) -> Any:
        """As JSON-like data, for a value whose type no key tells."""
        raise NotImplementedError


class Text(Node):
    """A scalar. It is `plain` if it was written without quotes."""

    __slots__ = ("plain", "value")

    def __init__(self, file: str, line: int, column: int, value: str, plain: bool) -> None:
        self.file, self.line, self.column, self.value, self.plain = file, line, column, value, plain

    def __str__(self) -> str:
        return "nothing" if self.plain and not self.value else quoted(self.value)

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in _NULLS

    def unknown(self, complaint: str, known: Collection[str]) -> SpecError:
        """The error for a key that means nothing here."""
        hint = " Put a space after the colon." if ":" in self.value else suggest(self.value, known)
        return self.error(f"{complaint} {quoted(self.value)}.{hint}")

    def text(self, wanted: str = "text") -> str:
        if self.plain and not self.value:
            raise self.unexpected(wanted)
        return self.value

    def switch(self) -> bool | None:
        return _SWITCHES.get(self.value.lower())

    def words(self) -> Sequence[Node]:
        if not self.plain or "," not in self.value or self.value.startswith("("):
            return self.items()
        return [
            type(self)(self.file, self.line, self.column + word.start(), word[0], True)
            for word in _WORD.finditer(self.value)
        ]

    def data(self) -> Any:
        if not self.plain:
            return self.value
        if self.is_null:
            return None
        if (items := self.sequence()) is not None:
            return [item.data() for item in items]
        try:
            return self.element()
        except SpecError:
            return self.value


class Items(Node):
    """A list."""

    __slots__ = ("children",)

    def __init__(self, file: str, line: int, column: int, children: list[Node]) -> None:
        self.file, self.line, self.column, self.children = file, line, column, children

    def __str__(self) -> str:
        return "a list"

    def sequence(self) -> Sequence[Node]:
        return self.children

    def data(self) -> Any:
        return [child.data() for child in self.children]


class Table(Node):
    """A mapping, with its merge keys applied."""

    __slots__ = ("pairs",)

    def __init__(self, file: str, line: int, column: int, pairs: dict[str, tuple[Text, Node]]) -> None:
        self.file, self.line, self.column, self.pairs = file, line, column, pairs

    def __str__(self) -> str:
        return "keys with values"

    def get(self, key: str) -> Node | None:
        return self.pairs[key][1] if key in self.pairs else None

    def entries(self) -> Collection[tuple[Text, Node]]:
        return self.pairs.values()

    def data(self) -> Any:
        return {name: value.data() for name, (_, value) in self.pairs.items()}
