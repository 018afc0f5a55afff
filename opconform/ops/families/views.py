"""The ways in which an operator can be told which lines of elements it is to work on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from opconform.core.case import Scales
from opconform.core.dtypes import Scalar, Shape
from opconform.ops.definition import Attrs, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import data_inputs, edge

# Which lines and which places in them, as index text, and the value to write there.
Cell: TypeAlias = tuple[str, str, Scalar]


@dataclass(frozen=True)
class View:
    """One way to hand an operator its lines. Kernels take one path for contiguous lines and another for the rest.

    Attributes:
        shape: From the number of lines and their length.
        index: Of an element, in terms of {line} and {at}.
    """

    shape: Callable[[int, int], Shape]
    index: str
    attrs: Attrs

    def draft(
        self, operator: Operator, name: str, lines: int, length: int, x: InputDraft | None = None, **fields: Any
    ) -> Draft:
        inputs = {data_inputs(operator)[0]: x or InputDraft()}
        return edge(operator, name, self.shape(lines, length), self.attrs, inputs=inputs, **fields)

    def cells(self, *cells: Cell) -> tuple[tuple[str, Scalar], ...]:
        return tuple((self.index.format(line=line, at=at), value) for line, at, value in cells)

    def scales(self, *, lines: int, places: int | None = None) -> Scales:
        """A factor for every so many lines, and one for every so many places in them."""
        blocks = {"{line}": lines, "{at}": places}
        return tuple((axis, block) for axis, part in enumerate(self.index.split(", ")) if (block := blocks.get(part)))


def rows(**attrs: Any) -> View:
    return View(lambda lines, length: (lines, length), "{line}, {at}", attrs)


def columns(**attrs: Any) -> View:
    return View(lambda lines, length: (length, lines), "{at}, {line}", attrs)
