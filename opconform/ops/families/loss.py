"""Losses whose inputs are a score for each class, the right classes, and optionally a weight for each class."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from opconform.core.dtypes import Shape, float_format
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import LONG, drawn, in_layouts, is_lead, magnitude_ranges, with_set

_REDUCTIONS = ("none", "sum", "mean")
_ANY = InputDraft()


def _loss(
    operator: Operator,
    name: str,
    shape: Shape,
    scores: InputDraft = _ANY,
    labels: InputDraft = _ANY,
    weights: InputDraft | None = None,
    **attrs: Any,
) -> Draft:
    given = zip(operator.inputs, (scores, labels, weights), strict=True)
    return Draft(name, shape, attrs, {name: it for name, it in given if it})


def _attributes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for reduction in _REDUCTIONS:
        yield _loss(operator, "plain", (7, 5), reduction=reduction)
        yield _loss(operator, "weighted", (3, 4, 5), weights=_ANY, reduction=reduction, ignore_index=1)
        if is_lead(operator, dtype):
            yield _loss(operator, "weighted", (9, 5), weights=_ANY, reduction=reduction)
            for ignored in (0, -1, -100, 5, 2**32 + 1):
                labels = drawn("cycle", (1, ignored, 4, 0, 3))
                yield _loss(operator, "ignored", (9, 5), labels=labels, reduction=reduction, ignore_index=ignored)
    yield _loss(operator, "all-ignored", (4, 3), labels=drawn("fill", 2), reduction="sum", ignore_index=2)
    yield _loss(operator, "zero-weight", (9, 3), labels=drawn("cycle", (0, 1, 2)), weights=drawn("cycle", (2, 0, 0.5)))


def _shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _loss(operator, "empty-batch", (0, 5), reduction="sum")
    yield _loss(operator, "classes", (3, 1027), reduction="none")
    if not is_lead(operator, dtype):
        return
    for shape in ((1, 1), (5, 1), (1, 17), (4, 4, 4), (2, 3, 4, 5), (2, 3, 2, 1, 2, 3), (131, 2)):
        yield _loss(operator, "shape", shape, reduction="none")
    yield _loss(operator, "shape", (2, 3, 4, 5))
    yield _loss(operator, "int32", (7, 5), labels=InputDraft(dtype="int32"), weights=_ANY, ignore_index=-1)
    yield _loss(operator, "empty-batch", (0, 5), reduction="none")
    yield _loss(operator, "empty-axis", (2, 5, 0), reduction="none")
    yield _loss(operator, "empty-axis", (2, 5, 0), weights=_ANY, reduction="sum")


def _long(operator: Operator, dtype: str) -> Iterator[Draft]:
    """A narrow accumulator stalls, and in float16 the sum and the count overflow while their quotient does not."""
    scores = drawn("uniform", (-2, -1))
    yield _loss(operator, "long", (8195, 2), scores)
    yield _loss(operator, "long-weighted", (4099, 2), scores, weights=drawn("uniform", (20, 30)))
    if dtype == "float16":
        yield replace(_loss(operator, "count", (LONG, 2), scores), grad=False)


def _special(operator: Operator, dtype: str) -> Iterator[Draft]:
    """In another class or an ignored sample, none may leak in as 0 × infinity."""
    labels = drawn("cycle", (0, 1, 2, 3))
    values = {"nan": math.nan, "inf": math.inf, "masked": -math.inf, "masked-lowest": -float_format(dtype).largest}
    for name, value in values.items():
        grad = name == "masked-lowest" and dtype != "float64"
        scores = with_set(("1, 1", value), ("2, 0", value), ("4, -1", value), ("5, 2:", value))
        yield replace(_loss(operator, name, (7, 19), scores, labels, reduction="none"), grad=grad)
        unused = with_set(("3", value))
        yield replace(_loss(operator, f"{name}-ignored", (6, 19), unused, labels, ignore_index=3), grad=grad)


def _magnitudes(operator: Operator, dtype: str) -> Iterator[Draft]:
    for name in ("small", "big"):
        yield _loss(operator, name, (9, 19), drawn("magnitudes", magnitude_ranges(dtype)[name]), reduction="none")
    offset = 8 / math.sqrt(float_format(dtype).roundoff)
    for name, centre in (("offset", offset), ("offset-negative", -offset)):
        yield _loss(operator, name, (9, 19), drawn("normal", (centre, 2)), reduction="none")


def _layouts(operator: Operator, dtype: str) -> Iterator[Draft]:
    return in_layouts(operator, dtype, _loss(operator, "", (2, 3, 4, 5), weights=_ANY, reduction="none"))


CLASSIFICATION = Family(
    "classification",
    {
        "attributes": _attributes,
        "shapes": _shapes,
        "long": _long,
        "special": _special,
        "magnitudes": _magnitudes,
        "layouts": _layouts,
    },
)
