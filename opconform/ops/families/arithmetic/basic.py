"""Sweeps for division, powers, shifts, rounding and operators of many inputs, on top of the elementwise ones."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opconform.core.dtypes import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    Scalar,
    Shape,
    float_format,
    integer_range,
    item_size,
)
from opconform.ops.definition import Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.derived import extended, in_each_mode, without_gradients
from opconform.ops.families.edges import BODY_AND_TAIL, drawn, edge, is_lead, neighbours, special_values
from opconform.ops.families.elementwise import BROADCASTING, ELEMENTWISE, broadcasting, in_body_and_tail


def _divisible(dtype: str, row: Sequence[Scalar]) -> bool:
    """A kernel may refuse an integer division that has no result."""
    return dtype in FLOATS or (row[1] != 0 and tuple(row) != (integer_range(dtype)[0], -1))


def _near_multiples(operator: Operator, dtype: str) -> Iterator[Draft]:
    """A quotient that is rounded on the way lands on the wrong side of a whole number here."""
    rows: list[tuple[Scalar, Scalar]]
    if dtype in FLOATS:
        divisors = neighbours([0.1, 3, -0.7], dtype)[1::3]
        rows = [(a, b) for b in divisors for a in neighbours([b * count for count in (1, 3, -7, 10, 1000)], dtype)]
    else:
        low, high = integer_range(dtype)
        pairs = [(high // b * b - gap, b) for b in (3, 7, 10, math.isqrt(high), high // 3) for gap in (0, 1)]
        rows = [(a * s, b * t) for a, b in pairs for s, t in itertools.product((1, -1) if low else (1,), repeat=2)]
    yield in_body_and_tail(operator, "near-multiples", rows)


def _lowest_by_minus_one(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Processors trap on this quotient. It is not judged, but its neighbours are, and so is the remainder of 0."""
    if dtype in SIGNED:
        yield in_body_and_tail(operator, "int-min", [(integer_range(dtype)[0], -1), (7, -1), (7, 2)])


DIVISION = extended(broadcasting(_divisible), "division", multiples=_near_multiples, overflow=_lowest_by_minus_one)
REMAINDER = in_each_mode(extended(without_gradients(DIVISION, "zeros", "near-multiples"), "remainder"))


def _exponent_dtypes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for other in NUMBERS if dtype in ("float32", "int64") else ("int32", "int64", "float32"):
        if other != dtype:
            fractions = (0.5, 2.5) if other in FLOATS else ()
            negatives = (-1, -2) if dtype in FLOATS and not other.startswith("u") else ()
            bases = (-3, -1, 0, 1, 2, 4, 9, *((0.75, -1.5, math.inf, math.nan) if dtype in FLOATS else ()))
            rows = list(itertools.product(bases, (0, 1, 2, 3, 4, *fractions, *negatives)))
            draft = in_body_and_tail(operator, f"{other}-exponent", rows)
            yield replace(draft, inputs={**draft.inputs, "y": replace(draft.inputs["y"], dtype=other)}, grad=True)


def _common_exponents(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Kernels turn these into products, roots and reciprocals, which differ from pow at zeros and infinities."""
    groups = special_values(dtype)
    if dtype in FLOATS:
        exponents: Sequence[Scalar] = (0, 0.5, -0.5, 1, -1, 2, -2, 3)
        bases = (*groups["inf"], *groups["zeros"], *groups["nan"], 0.75, -2.5, 30.0, -0.01, 3.0)
    else:
        exponents = (0, 1, 2, 3)
        high = integer_range(dtype)[1]
        bases = (high, math.isqrt(high), -math.floor(math.cbrt(high) - 1), 0, 1, -1, 7)
    for exponent in exponents:
        inputs = {"x": drawn("cycle", bases), "y": drawn("fill", exponent, shape=())}
        yield edge(operator, f"to-the-{exponent}", (67,), inputs=inputs, grad=False)
        if is_lead(operator, dtype):
            finite = inputs | {"x": drawn("cycle", [base for base in bases if math.isfinite(base)])}
            yield edge(operator, f"finite-to-the-{exponent}", (67,), inputs=finite, grad=(("x",),))


def _lone_exponents(operator: Operator, dtype: str) -> Iterator[Draft]:
    """A single exponent is passed on as a number, whose type may be narrower than the dtype."""
    if dtype in FLOATS:
        for exponent, sizes in ((0.1, (0.01, 1000, 1)), (-1.3, (0.01, 1000, 1)), (7, (0.25, 4))):
            inputs = {"x": drawn("magnitudes", sizes), "y": drawn("fill", exponent, shape=())}
            yield edge(operator, f"lone-{exponent}", (67,), inputs=inputs, grad=(("x",),))
    else:
        fullest = int(math.log(integer_range(dtype)[1], 3))
        # The odd one is no larger, and its tensor short, since some kernels multiply that many times.
        for name, exponent, bases in (("full", fullest, (3, -3, 2, 1) * 17), ("odd", 2**24 + 1, (-1, 0))):
            inputs = {"x": drawn("cycle", bases), "y": drawn("fill", exponent, shape=())}
            yield edge(operator, f"lone-{name}", (len(bases),), inputs=inputs)


def _large_powers(operator: Operator, dtype: str) -> Iterator[Draft]:
    if dtype in FLOATS:
        limits = float_format(dtype)
        # exp(y·log x) multiplies the logarithm's error by the size of the result's exponent.
        reach = limits.max_exponent / 2
        inputs = {"x": drawn("uniform", (0.25, 4)), "y": drawn("uniform", (-reach, reach))}
        yield edge(operator, "full-range", (515,), inputs=inputs, grad=True)
        whole = {"x": drawn("uniform", (-2, -0.5)), "y": drawn("choice", range(-9, 10))}
        yield edge(operator, "negative-base", (515,), inputs=whole, grad=(("x",),))
        odd = drawn("cycle", (2**24 + 1, 2**31 + 1, 2**53 + 1, 2**53 + 2, 3), dtype="int64")
        yield edge(operator, "wide-exponent", (67,), inputs={"x": drawn("cycle", (-1, 1)), "y": odd}, grad=False)
    else:
        high = integer_range(dtype)[1]
        rows = [(base, int(math.log(high, abs(base)) - 0.01)) for base in (3, -3, 2, -2, 5, 7, 10, 11, -13, 1001)]
        yield in_body_and_tail(operator, "full-range", rows)


def _whole_power(dtype: str, row: Sequence[Scalar]) -> bool:
    """A kernel may refuse a negative power of an integer."""
    return dtype in FLOATS or row[1] >= 0


def _power_magnitudes(operator: Operator, dtype: str) -> Iterator[Draft]:
    if dtype in FLOATS:
        yield from BROADCASTING.sweeps["magnitudes"](operator, dtype)
        sizes = drawn("magnitudes", (float_format(dtype).smallest_normal, float_format(dtype).largest, 1))
        yield edge(operator, "any-base", (515,), inputs={"x": sizes, "y": drawn("uniform", (-1, 1))}, grad=True)


POWER = extended(
    broadcasting(_whole_power),
    "power",
    magnitudes=_power_magnitudes,
    mixed=_exponent_dtypes,
    exponents=_common_exponents,
    lone=_lone_exponents,
    large=_large_powers,
)


def _within_width(dtype: str, row: Sequence[Scalar]) -> bool:
    return 0 <= row[1] < 8 * item_size(dtype)


def _shift_amounts(operator: Operator, dtype: str) -> Iterator[Draft]:
    low, high = integer_range(dtype)
    width = 8 * item_size(dtype)
    groups = {
        "every-amount": range(width),
        "past-the-width": (width, width + 1, 2 * width - 1, high // 2 + 2, high),
        "negative-amount": (-1, -width, low) if low else (),
    }
    for name, amounts in groups.items():
        if amounts:
            rows = itertools.product((1, high, high // 3, *((low, -3) if low else ())), amounts)
            yield in_body_and_tail(operator, name, list(rows))


SHIFT = in_each_mode(extended(broadcasting(_within_width), "shift", magnitudes=_shift_amounts))


def halves(dtype: str) -> list[float]:
    """Halves and whole numbers with their neighbours, out to where the dtype has no fractions left."""
    last = 2.0 ** (float_format(dtype).bits_of_precision - 1)
    sizes = (0.5, 1, 1.5, 2, 2.5, 3.5, 100.5, last / 2 + 0.5, last - 1.5, last - 0.5, last + 1, 2 * last - 1)
    wide = [size for size in (2.0**31, 2.0**32, 2.0**63) if size < float_format(dtype).largest]
    return neighbours([sign * size for size in (*sizes, *wide) for sign in (1, -1)], dtype)


def _halves(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield in_body_and_tail(operator, "halves", [[value] for value in halves(dtype)])


ROUNDING = extended(ELEMENTWISE, "rounding", halves=_halves)


def _input_counts(operator: Operator, dtype: str) -> Iterator[Draft]:
    if dtype in INTEGERS and dtype != "int64":
        return
    groups: dict[str, Sequence[Shape]] = {
        "one-input": [(3, 19)],
        "three-inputs": [(3, 1), (19,), (2, 1, 1)],
        "nine-inputs": [(67,)] * 9,
    }
    if is_lead(operator, dtype):
        groups |= {"scalars-first": [(), (), (3, 19)], "scalars-last": [(3, 19), (), ()]}
        groups |= {"empty-last": [(1, 3), (3,), (0, 1)], "many-inputs": [(5,)] * 70}
    for name, shapes in groups.items():
        inputs = {f"x{place}": InputDraft(shape=shape) for place, shape in enumerate(shapes)}
        yield edge(operator, name, None, inputs=inputs, grad=True)
    if dtype in FLOATS:
        columns = zip(*itertools.product((math.nan, math.inf, -math.inf, 1.0), repeat=3), strict=True)
        inputs = {f"x{place}": drawn("cycle", column) for place, column in enumerate(columns)}
        yield edge(operator, "three-non-finite", (BODY_AND_TAIL,), inputs=inputs, grad=False)


VARIADIC = extended(BROADCASTING, "variadic", counts=_input_counts)


def telling_scalars(operator: Operator, dtype: str) -> Iterator[Draft]:
    """A drawn scalar may lie beyond every element, or settle a conjunction, and then the output is all alike."""
    values = {"bool": (0, 1), "float32": (0,), "int64": (1,), "uint8": (1,)}.get(dtype, ())
    for name, value in itertools.product("ab", values):
        yield edge(operator, f"scalar-{name}-is-{value}", (3, 19), inputs={name: drawn("fill", value, shape=())})


def close_pairs(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Neighbours that a narrower type, or a comparison with a tolerance, cannot tell apart."""
    values: Sequence[Scalar]
    if dtype in FLOATS:
        values = neighbours([1, -1000, 0.001], dtype)
    else:
        low, high = integer_range(dtype)
        centres = [n for size in (2**24, 2**31, 2**32, 2**53, 2**63) for n in (size, -size) if low < n < high]
        values = [centre + gap for centre in centres for gap in (-1, 0, 1)]
    rows = [row for start in range(0, len(values), 3) for row in itertools.product(values[start : start + 3], repeat=2)]
    if rows:
        yield in_body_and_tail(operator, "close", rows)
