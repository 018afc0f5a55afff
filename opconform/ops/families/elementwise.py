"""Operators whose every output element depends on one element of each input."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opconform.core.dtypes import FLOATS, FORMATS, Scalar, item_size
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft, InputDraft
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


def _shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield edge(operator, "scalar", ())
    if is_lead(operator, dtype):
        yield edge(operator, "rank", (2, 3, 4, 5))
        yield edge(operator, "rank", (3, 1, 2, 1, 2, 3, 2))


def _empty(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield edge(operator, "empty", (3, 0, 2))
    if is_lead(operator, dtype):
        yield edge(operator, "empty", (0,))


def _tails(operator: Operator, dtype: str) -> Iterator[Draft]:
    for length in lengths(operator, dtype):
        yield edge(operator, "tail", (length,))


def meeting(operator: Operator, name: str, values: Sequence[Scalar], partners: Sequence[Scalar]) -> Draft:
    """Each value meets each other and each partner, in every input, and falls in a vector loop's body and tail."""
    names = data_inputs(operator)
    rows = [
        row
        for row in itertools.product(range(len(values) + len(partners)), repeat=len(names))
        if min(row) < len(values)
    ]
    pool = [*values, *partners]
    if len(names) == 1:
        rows = [(place,) for place in range(len(pool))]
    # The last elements, which make the tail, begin the cycle afresh.
    length = -(-(BODY_AND_TAIL - 3) // len(rows)) * len(rows) + 3
    inputs = {name: drawn("cycle", [pool[row[column]] for row in rows]) for column, name in enumerate(names)}
    return edge(operator, name, (length,), inputs=inputs)


def _special(operator: Operator, dtype: str) -> Iterator[Draft]:
    groups = special_values(dtype)
    for name, values in groups.items():
        partners = (
            *ordinary_values(dtype),
            *(groups["inf"] if name == "nan" and len(data_inputs(operator)) > 1 else ()),
        )
        draft = meeting(operator, name, values, partners)
        # With several inputs every element has one of the values, and so no derivative.
        yield replace(draft, grad=False) if name in ("nan", "inf") and len(draft.inputs) > 1 else draft


def _magnitudes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for name, sizes in magnitude_ranges(dtype).items():
        yield edge(operator, name, (515,), inputs=dict.fromkeys(data_inputs(operator), drawn("magnitudes", sizes)))


def _kinks(operator: Operator, dtype: str) -> Iterator[Draft]:
    names = data_inputs(operator)
    if len(names) > 1:
        ties = (0, 1) if dtype == "bool" else ordinary_values(dtype)
        yield edge(operator, "ties", (BODY_AND_TAIL,), inputs=dict.fromkeys(names, drawn("choice", ties)))
    if operator.points and dtype in FLOATS:
        for attrs in operator.vary:
            full = {name: attribute.default for name, attribute in operator.attributes.items()} | dict(attrs)
            # With the other inputs at 0, a point is also a difference between inputs.
            inputs = dict.fromkeys(names[1:], drawn("fill", 0))
            inputs[names[0]] = drawn("cycle", neighbours(operator.points(full), dtype))
            yield Draft("kink", (BODY_AND_TAIL,), attrs, inputs)


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for attrs in operator.vary[1:]:
        yield Draft("attrs", (5, 27), attrs)
        if dtype in FLOATS:
            names = data_inputs(operator)
            yield Draft("attrs-big", (5, 27), attrs, dict.fromkeys(names, drawn("magnitudes", (0.01, 300))))
            yield Draft(
                "attrs-inf",
                (7,),
                attrs,
                {names[0]: drawn("cycle", (*special_values(dtype)["inf"], 0.5))}
                | dict.fromkeys(names[1:], InputDraft()),
            )


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    return in_layouts(operator, dtype, edge(operator, "", (2, 3, 5, 7)))


def _broadcasts(operator: Operator, dtype: str) -> Iterator[Draft]:
    names = (
        ["x0", "x1"]
        if operator.variadic
        else [name for name in operator.inputs if name not in operator.optional_inputs]
    )
    pairs = {"scalar-last": ((3, 19), ()), "scalar-first": ((), (3, 19)), "both": ((4, 1, 5), (3, 1))}
    if is_lead(operator, dtype):
        pairs |= {"row": ((5, 17), (17,)), "column": ((5, 1), (5, 17)), "channel": ((2, 3, 4, 5), (3, 1, 1))}
        pairs |= {"square": ((4, 4), (4,)), "one": ((1,), (1, 1, 1)), "empty": ((2, 1, 3), (0, 1))}
    for label, (first, last) in pairs.items():
        inputs = dict.fromkeys(names[:-1], InputDraft(shape=first)) | {names[-1]: InputDraft(shape=last)}
        yield edge(operator, f"broadcast-{label}", None, inputs=inputs)


def nan_patterns(dtype: str) -> dict[str, int]:
    """NaNs other than the one that arithmetic makes, as bit patterns."""
    sign = 1 << (8 * item_size(dtype) - 1)
    quiet = 1 << (FORMATS[dtype].bits_of_precision - 2)
    infinity = sign - 2 * quiet
    return {"signalling": infinity | 1, "negative": sign | infinity | quiet, "all-ones": 2 * sign - 1}


def nan_payloads(operator: Operator, dtype: str) -> Iterator[Draft]:
    """For operators that kernels compute by looking at bits."""
    if dtype in FLOATS:
        for name, pattern in nan_patterns(dtype).items():
            inputs = dict.fromkeys(data_inputs(operator), drawn("bits", (1, pattern, 0)))
            yield edge(operator, f"nan-{name}", (BODY_AND_TAIL,), inputs=inputs, grad=False)


ELEMENTWISE = Family(
    "elementwise",
    {
        "shapes": _shapes,
        "empty": _empty,
        "tails": _tails,
        "special": _special,
        "magnitudes": _magnitudes,
        "kinks": _kinks,
        "attributes": _attributes,
        "layouts": _layouts,
    },
    coupled_axes=lambda attrs, rank: (),
)
BROADCASTING = Family("broadcasting", {**ELEMENTWISE.sweeps, "broadcasts": _broadcasts}, ELEMENTWISE.coupled_axes)
