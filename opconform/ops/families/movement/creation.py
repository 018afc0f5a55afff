"""The sweeps of operators that make a tensor out of a few numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from opconform.core.dtypes import ALL, FLOATS, INTEGERS, Scalar, Shape, float_format, integer_range
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import LONG, drawn, is_lead, lengths
from opconform.ops.families.movement.data import INT64_MAX, INT64_MIN, awkward_values, fill_values, moving, on


def _fills(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield Draft("default", attrs={"shape": [3, 5]})
    for value in fill_values(dtype):
        yield Draft("value", attrs={"shape": [2, 19], "value": value})


def _filled_shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for length in lengths(operator, dtype):
        yield Draft("tail", attrs={"shape": [length], "value": 1 if dtype == "bool" else 3})
    for shape in ([], [1, 1], [2, 1, 3, 2, 1, 2, 2], [0], [0, 3], [3, 0]) if is_lead(operator, dtype) else ():
        yield Draft("shape" if math.prod(shape) else "empty", attrs={"shape": shape, "value": -1.5})


FILLING = Family("filling", {"values": _fills, "shapes": _filled_shapes})


def _diagonals() -> Iterator[Draft]:
    for shape in ((3, 6), (6, 3)):
        yield from (on("diagonal", shape, k=k) for k in (-7, -6, -5, -3, -2, -1, 1, 2, 3, 5, 6, 7))
    yield from (on("line", shape) for shape in ((1, 1), (1, 5), (5, 1)))
    yield from (on("far-diagonal", (3, 4), k=k) for k in (2**32 + 1, -(2**32) - 1))
    yield from (on("farthest-diagonal", (3, 4), k=k) for k in (INT64_MIN, INT64_MAX))
    yield from (on("dtype", (3, 4), k=1, dtype=dtype) for dtype in ALL)


EYE = moving(
    "eye",
    typical=[on("typical", (5, 7))],
    geometry=_diagonals,
    empty=lambda: (on("empty", shape, k=k) for shape in ((0, 3), (3, 0), (0, 0)) for k in (0, 1, -1)),
    tails=lambda length: [on("tail", (2, length), k=length - 2)],
    offsets=[on("offsets", (264, 259), k=-1)],
)


def _hot(
    name: str, shape: Shape, depth: int, indices: Sequence[float] = (), kind: str = "int64", **attrs: Any
) -> Draft:
    given = drawn("cycle", indices, dtype=kind) if indices else InputDraft(dtype=kind)
    return Draft(name, shape, {"depth": depth, **attrs}, {"indices": given, "values": InputDraft()})


def _encodings() -> Iterator[Draft]:
    yield from (_hot("axis", (2, 3, 4), 5, axis=axis) for axis in range(-4, 4))
    yield from (_hot("scalar", (), 4, (2,), axis=axis) for axis in (0, -1))
    yield _hot("one-class", (5,), 1)
    yield _hot("negative", (5,), 5, range(-5, 0))
    yield _hot("outside", (6,), 5, (5, -6, 10, -10, 7, -11))
    yield _hot("far-outside", (5,), 5, (2**32 + 1, -(2**32) + 1, 2**31, INT64_MAX, INT64_MIN))
    for kind in INTEGERS:
        yield _hot(f"{kind}-indices", (6,), 300, (0, 5, 127, *integer_range(kind), 44), kind)


def hot_values(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Both values must be copied: off + (on − off) × hot is not the same. So must indices be cut to integers."""
    values = (1, 0) if dtype == "bool" else awkward_values(dtype)
    for place, pair in enumerate(zip(values[::2], values[::-2], strict=False)):
        draft = _hot(f"pair-{place}", (5,), 3, (0, 2, 1))
        yield replace(draft, inputs={**draft.inputs, "values": drawn("values", pair)})
    if dtype in ("float32", "int64"):
        for kind in ("float16", "float32", "float64"):
            yield _hot(f"{kind}-indices", (6,), 5, (0, 4, -1, -5, 5, 2), kind)
            yield _hot(f"{kind}-fractions", (6,), 5, (0.75, 2.5, -0.5, -1.5, 4.5, -5.5), kind)


ONE_HOT = moving(
    "one hot",
    typical=[_hot("typical", (3, 7), 6, axis=1)],
    geometry=_encodings,
    empty=lambda: (_hot("empty", shape, 3, axis=axis) for shape in ((0,), (2, 0), (0, 2)) for axis in (-1, 0)),
    tails=lambda length: [_hot("tail", (2,), length, (length - 1, length // 2)), _hot("many", (length,), 2)],
    tiles=[lambda n: _hot("depth", (3,), n, (n - 1, n // 2, -2), axis=0), lambda n: _hot("count", (n,), 3)],
    offsets=[_hot("offsets", (264,), 259), _hot("vocabulary", (3,), LONG, (2049, 2**15 + 1, 2**16 + 1))],
)


def _range(name: str, start: Scalar, limit: Scalar, delta: Scalar) -> Draft:
    numbers = {"start": start, "limit": limit, "delta": delta}
    return Draft(name, inputs={key: drawn("fill", value) for key, value in numbers.items()})


def _steps(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _range("up", -3, 12, 1)
    yield _range("down", 10, -7, -1)
    yield _range("up-to-the-limit", 2, 14, 3)
    yield _range("up-past-the-limit", 2, 15, 3)
    yield _range("down-to-the-limit", 4, -8, -4)
    yield _range("down-past-the-limit", 4, -9, -4)
    yield _range("single", 5, 6, 100)
    yield _range("empty-equal", 3, 3, 1)
    yield _range("empty-up", 5, 2, 1)
    yield _range("empty-down", 2, 5, -2)
    yield _range("empty-by-a-fraction", 5, 4, 3)
    for length in (17, 255) if dtype in ("bfloat16", "float16", "int16") else (17, 1025, LONG):
        yield _range(f"tail-{length}", 0, length, 1)


def _float_steps(dtype: str) -> Iterator[Draft]:
    """No quotient is near a whole number unless it is one, since rounding would leave the length open."""
    limits = float_format(dtype)
    yield _range("quarters", -1.5, 2.125, 0.25)
    yield _range("tiny", 0, limits.smallest_normal * 19, limits.smallest_normal * 2)
    half = 2.0**limits.max_exponent
    yield _range("huge", half / 8, half, half / 16)
    # Adding the step again and again piles up rounding errors, or stops moving.
    yield _range("drift-up", 0, 1024 if limits.bits_of_precision > 11 else 16, 0.3)
    yield _range("drift-down", 7, -505 if limits.bits_of_precision > 11 else -9, -0.07)
    coarse = 2.0**limits.bits_of_precision
    yield _range("stall-up", coarse, coarse + 64, 1)
    yield _range("stall-down", -coarse * 4, -coarse * 4 - 128, -3)


def _integer_steps(dtype: str) -> Iterator[Draft]:
    low, high = integer_range(dtype)
    yield _range("top", high - 9, high, 2)
    yield _range("bottom", low + 9, low, -2)
    yield _range("span-overflows", low + 1, high, high // 4 + 2)
    yield _range("span-overflows-down", high, low, -(high // 3) - 5)
    for size in (2**24, 2**31, 2**53):
        if size < high:
            yield _range(f"past-2^{size.bit_length() - 1}", size - 3, size + 5, 1)
            yield _range(f"step-of-2^{size.bit_length() - 1}", 0, 3 * size + 1, size)


RANGE = Family(
    "range",
    {"steps": _steps, "sizes": lambda _, dtype: _float_steps(dtype) if dtype in FLOATS else _integer_steps(dtype)},
)
