"""Operators whose every output element depends on one element of each input."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from opconform.core.dtypes import FLOATS, INTEGERS, Scalar, Shape, float_format, integer_range, item_size
from opconform.ops.definition import Family, Operator, Sweep
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.derived import extended
from opconform.ops.families.edges import (
    BODY_AND_TAIL,
    data_inputs,
    drawn,
    edge,
    in_layouts,
    is_lead,
    lengths,
    magnitude_ranges,
    neighbours,
    ordinary_values,
    special_values,
)
from opconform.ops.families.tiles import (
    LONGEST,
    PAST_16_BITS,
    TILE_LENGTHS,
    across_tiles,
    far_offsets,
    in_tiles,
)

# Whether a sweep may hand a kernel these values of a dtype together, one for each input.
Admits: TypeAlias = Callable[[str, Sequence[Scalar]], bool]


def _anything(dtype: str, row: Sequence[Scalar]) -> bool:
    return True


def _gets_geometry(operator: Operator, dtype: str) -> bool:
    """Integer kernels share their indexing, so the narrowest and the widest stand for the rest."""
    return dtype not in INTEGERS or dtype in ("uint8", "int64") or is_lead(operator, dtype)


def _shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    if _gets_geometry(operator, dtype):
        yield edge(operator, "scalar", ())
    if is_lead(operator, dtype):
        yield edge(operator, "rank", (2, 3, 4, 5))
        yield edge(operator, "rank", (3, 1, 2, 1, 2, 3, 2))


def _empty(operator: Operator, dtype: str) -> Iterator[Draft]:
    if _gets_geometry(operator, dtype):
        yield edge(operator, "empty", (3, 0, 2))
    if is_lead(operator, dtype):
        yield edge(operator, "empty", (0,))


def _tails(operator: Operator, dtype: str) -> Iterator[Draft]:
    for length in lengths(operator, dtype) if _gets_geometry(operator, dtype) else (BODY_AND_TAIL,):
        yield edge(operator, "tail", (length,), grad=None if length == 17 else True)


def _tiles(operator: Operator, dtype: str) -> Iterator[Draft]:
    """A contiguous tensor is one line to these kernels, and the lead dtype has long ones among its tails."""
    if is_lead(operator, dtype):
        yield from in_tiles(operator, dtype, edge(operator, "strided", (35, 131), layout="strided"))
    else:
        yield from in_tiles(operator, dtype, edge(operator, "rows", (3, LONGEST)))
    if dtype == "bfloat16":
        yield from far_offsets(operator, dtype, edge(operator, "offsets", PAST_16_BITS))


def in_body_and_tail(operator: Operator, name: str, rows: Sequence[Sequence[Scalar]]) -> Draft:
    """Each row, of one value for each input, falls in a vector loop's body, and the first few in its tail too."""
    length = -(-(BODY_AND_TAIL - 3) // len(rows)) * len(rows) + 3
    columns = zip(data_inputs(operator), zip(*rows, strict=True), strict=True)
    return edge(operator, name, (length,), inputs={name: drawn("cycle", column) for name, column in columns})


def _meetings(values: Sequence[Scalar], partners: Sequence[Scalar], count: int) -> list[list[Scalar]]:
    """Each value with each other and with each partner, in each of `count` inputs."""
    pool = [*values, *partners]
    rows = itertools.product(range(len(pool)), repeat=count)
    return [[pool[place] for place in row] for row in rows if count == 1 or min(row) < len(values)]


def _has_gradient(operator: Operator, dtype: str, group: str) -> bool:
    if group in ("nan", "inf"):
        # With several inputs every element has one of the values, and so no derivative.
        return len(data_inputs(operator)) == 1 and is_lead(operator, dtype)
    # Gradients are judged within the square root of the accumulator's range, which only float16 never leaves.
    return group != "largest" or dtype == "float16"


def _special(operator: Operator, dtype: str, admits: Admits) -> Iterator[Draft]:
    groups, count = special_values(dtype), len(data_inputs(operator))
    for name, values in groups.items():
        partners = (*ordinary_values(dtype), *(groups["inf"] if name == "nan" and count > 1 else ()))
        rows = [row for row in _meetings(values, partners, count) if admits(dtype, row)]
        yield replace(in_body_and_tail(operator, name, rows), grad=_has_gradient(operator, dtype, name))


def _magnitudes(operator: Operator, dtype: str) -> Iterator[Draft]:
    ranges: Mapping[str, Sequence[float]] = magnitude_ranges(dtype)
    if dtype in INTEGERS:
        # These are drawn as float64, so the special values must see to integers that it cannot hold.
        low, high = integer_range(dtype)
        ranges = {"any-size": (1, high) if low else (1, high, 1)}
    for name, sizes in ranges.items():
        inputs = dict.fromkeys(data_inputs(operator), drawn("magnitudes", sizes))
        yield edge(operator, name, (515,), inputs=inputs, grad=True)


def _saturation(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Where exp(x) or exp(2x) is about to overflow or vanish, which is where kernels clamp their argument."""
    if dtype in FLOATS:
        limits = float_format(dtype)
        ends = [math.log(end) for end in (limits.largest, limits.smallest_normal, limits.smallest_subnormal)]
        centres = [*ends, ends[0] / 2, math.log(limits.roundoff), math.log(limits.roundoff) / 2]
        rows = [[sign * (centre + eighths / 8)] for centre in centres for sign in (1, -1) for eighths in range(-8, 9)]
        yield in_body_and_tail(operator, "saturation", rows)


def _approaching(points: Sequence[float], dtype: str) -> list[float]:
    """Values ever closer to each point, from both sides."""
    gaps = [1.37 * 2.0**-power for power in range(1, float_format(dtype).bits_of_precision)]
    return [point + side * gap for point in points for side in (1, -1) for gap in gaps]


def _kinks(operator: Operator, dtype: str, admits: Admits) -> Iterator[Draft]:
    names = data_inputs(operator)
    if len(names) > 1:
        ties = (0, 1) if dtype == "bool" else ordinary_values(dtype)
        rows = [row for row in itertools.product(ties, repeat=len(names)) if admits(dtype, row)]
        yield in_body_and_tail(operator, "ties", rows)
    if operator.points and dtype in FLOATS:
        for attrs in operator.vary:
            full = {name: attribute.default for name, attribute in operator.attributes.items()} | dict(attrs)
            points = list(operator.points(full))
            values = [*neighbours(points, dtype), *_approaching(points, dtype)]
            # With the other inputs at 0, a point is also a difference between inputs.
            inputs = dict.fromkeys(names[1:], drawn("fill", 0)) | {names[0]: drawn("cycle", values)}
            yield Draft("kink", (max(BODY_AND_TAIL, len(values) + 3),), attrs, inputs)


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    names = data_inputs(operator)
    for attrs in operator.vary[1:] if _gets_geometry(operator, dtype) else ():
        yield Draft("attrs", (5, 27), attrs)
        if dtype in FLOATS:
            yield Draft("attrs-big", (5, 27), attrs, dict.fromkeys(names, drawn("magnitudes", (0.01, 300))))
            first = drawn("cycle", (*special_values(dtype)["inf"], 0.5))
            inputs = {names[0]: first} | dict.fromkeys(names[1:], InputDraft())
            yield Draft("attrs-inf", (7,), attrs, inputs, grad=_has_gradient(operator, dtype, "inf"))


def _special_attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    """An attribute may select another branch, such as a slope above 1, and each branch meets the special values."""
    if dtype in FLOATS:
        groups = special_values(dtype)
        rows = [[value] for value in (*groups["nan"], *groups["inf"], *groups["largest"], *ordinary_values(dtype))]
        for attrs in operator.vary[1:]:
            yield replace(in_body_and_tail(operator, "attrs-special", rows), attrs=attrs, grad=dtype == "float16")


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    if _gets_geometry(operator, dtype):
        yield from in_layouts(operator, dtype, edge(operator, "", (2, 3, 5, 7), grad=True))


def _broadcast(operator: Operator, label: str, first: Shape, last: Shape) -> Draft:
    """The last input has one shape, and those before it the other."""
    required = [name for name in operator.inputs if name not in operator.optional_inputs]
    names = data_inputs(operator) if operator.variadic else required
    inputs = dict.fromkeys(names[:-1], InputDraft(shape=first)) | {names[-1]: InputDraft(shape=last)}
    return edge(operator, f"broadcast-{label}", None, inputs=inputs)


def _broadcasts(operator: Operator, dtype: str) -> Iterator[Draft]:
    pairs = {"scalar-last": ((3, 19), ()), "scalar-first": ((), (3, 19)), "both": ((4, 1, 5), (3, 1))}
    if is_lead(operator, dtype):
        pairs |= {"row": ((5, 17), (17,)), "column": ((5, 1), (5, 17)), "channel": ((2, 3, 4, 5), (3, 1, 1))}
        pairs |= {"square": ((4, 4), (4,)), "one": ((1,), (1, 1, 1)), "empty": ((2, 1, 3), (0, 1))}
        pairs |= {"alternating": ((2, 1, 3, 1, 2, 1), (1, 2, 1, 3, 1, 2)), "long": ((3, 1, 4099), (5, 1))}
    for label, (first, last) in pairs.items() if _gets_geometry(operator, dtype) else ():
        yield replace(_broadcast(operator, label, first, last), grad=None if is_lead(operator, dtype) else True)


def _tiled_broadcasts(operator: Operator, dtype: str) -> Iterator[Draft]:
    """The gradient of an operand that is broadcast is a sum, over thousands of rows or columns here."""
    pair = partial(_broadcast, operator)
    yield from across_tiles(
        operator,
        dtype,
        lambda n: pair("row", (n, 12), (12,)),
        lambda n: pair("column", (5, 1), (5, n)),
        lambda n: pair("long-row", (2, n), (n,)),
        lambda n: pair("long-column", (n, 1), (n, 2)),
        lengths=TILE_LENGTHS[2::2],
    )
    if is_lead(operator, dtype):
        yield from in_tiles(operator, dtype, pair("outer", (264, 1), (1, 259)), pair("channel", (2, 264, 5), (264, 1)))


def _special_broadcasts(operator: Operator, dtype: str, admits: Admits) -> Iterator[Draft]:
    """Kernels have loops of their own for an operand that stays the same, so the special values go through those."""
    if dtype == "bool":
        return
    pool = [*itertools.chain(*special_values(dtype).values()), *ordinary_values(dtype)]
    columns = pool, [last for last in pool if all(admits(dtype, (first, last)) for first in pool)]
    for label, steady in (("first", 0), ("last", 1)):
        inputs = {
            name: drawn("cycle", values, shape=(len(values), 1) if place == steady else (1, 67))
            for place, (name, values) in enumerate(zip(data_inputs(operator), columns, strict=True))
        }
        yield edge(operator, f"special-steady-{label}", None, inputs=inputs, grad=False)


def nan_patterns(dtype: str) -> dict[str, int]:
    """NaNs other than the one that arithmetic makes, as bit patterns."""
    sign = 1 << (8 * item_size(dtype) - 1)
    quiet = 1 << (float_format(dtype).bits_of_precision - 2)
    infinity = sign - 2 * quiet
    return {"signalling": infinity | 1, "negative": sign | infinity | quiet, "all-ones": 2 * sign - 1}


def nan_payloads(operator: Operator, dtype: str) -> Iterator[Draft]:
    """For operators that kernels compute by looking at bits."""
    if dtype in FLOATS:
        for name, pattern in nan_patterns(dtype).items():
            inputs = dict.fromkeys(data_inputs(operator), drawn("bits", (1, pattern, 0)))
            yield edge(operator, f"nan-{name}", (BODY_AND_TAIL,), inputs=inputs, grad=False)


def _sweeps(admits: Admits) -> dict[str, Sweep]:
    return {
        "shapes": _shapes,
        "empty": _empty,
        "tails": _tails,
        "tiles": _tiles,
        "special": partial(_special, admits=admits),
        "magnitudes": _magnitudes,
        "kinks": partial(_kinks, admits=admits),
        "attributes": _attributes,
        "layouts": _layouts,
    }


def broadcasting(admits: Admits = _anything) -> Family:
    """The family of two data inputs that broadcast against each other."""
    special = partial(_special_broadcasts, admits=admits)
    sweeps: dict[str, Sweep] = {**_sweeps(admits), "broadcasts": _broadcasts, "special-broadcasts": special}
    sweeps["tiled-broadcasts"] = _tiled_broadcasts
    return extended(ELEMENTWISE, "broadcasting", **sweeps)


ELEMENTWISE = Family("elementwise", _sweeps(_anything), coupled_axes=lambda attrs, rank: ())
BROADCASTING = broadcasting()
# Functions of one input that are made of straight pieces, and those that kernels compute from exponentials.
PIECEWISE = extended(ELEMENTWISE, "piecewise", branches=_special_attributes)
EXPONENTIAL = extended(PIECEWISE, "exponential", saturation=_saturation)
