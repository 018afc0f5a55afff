"""The geometry of pad. A draft's name starts with its mode, since each mode is a kernel of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from opconform.core.dtypes import Shape
from opconform.ops.definition import Operator
from opconform.ops.draft import Draft
from opconform.ops.families.movement.data import fill_values, moving, on

_MODES = ("constant", "reflect", "edge", "wrap")


def _padded(mode: str, name: str, shape: Shape, pads: Sequence[int], **attrs: Any) -> Draft:
    return on(f"{mode}-{name}", shape, pads=pads, mode=mode, **attrs)


def _geometry() -> Iterator[Draft]:
    yield on("defaults", (3, 4), pads=[1, 2, 0, 1])
    yield on("scalar", (), pads=[])
    yield _padded("constant", "crop-past-the-end", (2, 3), [0, -4, 0, 3], constant_value=1.5)
    for mode in _MODES:
        yield _padded(mode, "none", (3, 4), [0] * 4)
        # Kernels merge the inner axes that have no padding.
        for pads in ([2, 0, 0, 1, 0, 0], [0, 1, 0, 0, 2, 0], [0, 0, 3, 0, 0, 0], [1, 2, 3, 2, 1, 2]):
            yield _padded(mode, "sides", (3, 3, 4), pads, constant_value=-2.5)
        yield _padded(mode, "image", (2, 2, 4, 5), [0, 0, 1, 2, 0, 0, 3, 1])
        yield _padded(mode, "rank", (2, 3, 2, 2, 3, 2), [1, 0, 0, 1, 2, 0, 0, 1, 0, 1, 0, 1])
        yield _padded(mode, "axes", (3, 4, 5), [1, 2, 3, 0], axes=[-1, 0])
        yield _padded(mode, "as-long", (2, 4), [0, 4, 0, 4])
        yield _padded(mode, "longer", (4,), [9, 0])
        yield _padded(mode, "longer", (2, 3), [0, 1, 0, 11])
        yield _padded(mode, "longer", (3, 2), [7, 0, 5, 0])
        yield _padded(mode, "unit-axis", (3, 1), [0, 2, 0, 1])
        yield _padded(mode, "crop", (5, 6), [-1, -2, -2, 0])
        yield _padded(mode, "crop-inner", (4, 6), [2, -1, 1, -2])
        yield _padded(mode, "crop-outer", (6, 4), [-1, 2, -2, 1])
        yield _padded(mode, "crop-outer-pad-middle", (4, 3, 2), [-1, 1, 0, -1, 2, 0])
        yield _padded(mode, "shift", (2, 7), [0, -2, 0, 3])
        yield _padded(mode, "shift", (7, 2), [3, 0, -2, 0])


def _empty() -> Iterator[Draft]:
    for shape in ((0, 3), (3, 0), (0, 0)):
        yield _padded("constant", "from-empty", shape, [1, 2, 1, 0], constant_value=1)
    yield _padded("constant", "crop-all-then-pad", (2, 3), [0, -3, 0, 2], constant_value=1)
    for mode in _MODES:
        yield _padded(mode, "empty-batch", (0, 4), [0, 1, 0, 2])
        yield _padded(mode, "empty-inner", (4, 0), [1, 0, 2, 0])
        yield _padded(mode, "crop-all", (3, 4), [0, -1, 0, -3])


def _long(mode: str, length: int) -> Draft:
    return _padded(mode, "columns", (1, 2, length), [0, 0, length // 2, 0, 0, 3])


def constants(operator: Operator, dtype: str) -> Iterator[Draft]:
    for value in fill_values(dtype):
        yield replace(_padded("constant", "value", (2, 3), [1, 0, 0, 18], constant_value=value), grad=False)


PAD = moving(
    "pad",
    typical=[_padded(mode, "typical", (3, 5, 7), [0, 2, 1, 1, 0, 3]) for mode in _MODES],
    geometry=_geometry,
    empty=_empty,
    tails=lambda length: [
        _padded("constant", "tail", (2, 3), [0, length, 0, 1], constant_value=3),
        _padded("reflect", "tail", (length + 1,), [length, 1]),
    ],
    tiles=[partial(_long, mode) for mode in _MODES]
    + [lambda n: _padded("edge", "rows", (1, n, 3), [0, 0, 2, 0, 0, 1])],
    offsets=[_padded(mode, "offsets", (1, 2, 131, 264), [0, 0, 1, 2, 0, 0, 3, 1]) for mode in _MODES[:2]],
)
