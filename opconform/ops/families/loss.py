"""Losses whose inputs are a score for each class, the right classes, and optionally a weight for each class."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from opconform.core.dtypes import Shape, float_format
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import LONG, drawn, in_layouts, is_lead, magnitude_ranges, with_set
from opconform.ops.families.tiles import (
    PAST_16_BITS,
    SIXTEEN_BITS,
    TERMS,
    WIDE_TILES,
    across_tiles,
    far_offsets,
    in_tiles,
)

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


def _tiles(operator: Operator, dtype: str) -> Iterator[Draft]:
    each = partial(_loss, operator, scores=InputDraft(scales=((0, 1), (1, 32))), reduction="none")
    late = partial(_loss, operator, labels=drawn("cycle", (1, 0, 2)), reduction="none")
    yield from across_tiles(
        operator,
        dtype,
        lambda n: each("classes", (9, n)),
        lambda n: each(
            "classes-weighted", (5, n), labels=drawn("cycle", (n - 1, n // 2, n - 2)), weights=_ANY, ignore_index=n - 2
        ),
        lambda n: each("classes-strided", (2, n, 3)),
        # The rest of the last tile, if it is loaded as 0, outweighs all of these.
        lambda n: late("classes-negative", (3, n), drawn("uniform", (-12, -8))),
        lambda n: late("classes-peaks", (3, n), with_set(("0, -1", 8.0), (f"1, {n // 2}", 8.0), ("2, -2", 40.0))),
    )
    yield from across_tiles(
        operator,
        dtype,
        lambda n: each("samples", (n, 5), weights=_ANY, ignore_index=1),
        lambda n: each("samples", (n, 5), weights=_ANY, ignore_index=1, reduction="mean"),
        lambda n: each("samples", (n, 5), reduction="sum"),
    )
    yield from across_tiles(
        operator,
        dtype,
        lambda n: each("positions", (2, 5, n)),
        lambda n: each("positions", (2, 3, 2, n), weights=_ANY, ignore_index=1, reduction="mean"),
    )
    yield from far_offsets(
        operator, dtype, each("offsets", PAST_16_BITS), replace(each("many-samples", (LONG, 2)), grad=False)
    )
    if dtype in SIXTEEN_BITS:
        yield from in_tiles(operator, dtype, _loss(operator, "long-classes", (12, TERMS // 2), reduction="none"))


def _vocabularies(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Labels beyond 15 and 16 bits. The label 5 is not ignored, though its low 16 bits are those of one that is."""
    labels = drawn("cycle", (LONG - 1, 2**15 + 3, 2**16 + 5))
    wide = partial(_loss, operator, shape=(3, LONG), labels=labels, reduction="none")
    masks = with_set(*((f"{sample}, :{tile}", -math.inf) for sample, tile in enumerate(WIDE_TILES)))
    yield from in_tiles(
        operator,
        dtype,
        wide("vocabulary", scores=with_set(("0, -2", 11.0), ("1, 40000", 11.0))),
        wide("vocabulary-masked", scores=masks),
    )
    yield from far_offsets(
        operator,
        dtype,
        wide(
            "vocabulary-weighted",
            weights=_ANY,
            ignore_index=2**16 + 5,
            reduction="mean",
            labels=drawn("cycle", (LONG - 1, 2**16 + 5, 5)),
        ),
    )


def _degenerate(operator: Operator, dtype: str) -> Iterator[Draft]:
    """Nothing that counts, under each reduction, and special values among fewer classes than a vector holds."""
    if not is_lead(operator, dtype):
        return
    for reduction in _REDUCTIONS[:2]:
        yield _loss(operator, "zero-weights", (4, 3), weights=drawn("fill", 0), reduction=reduction)
        yield _loss(
            operator,
            "all-ignored",
            (2, 3, 2),
            labels=drawn("fill", 0),
            weights=_ANY,
            reduction=reduction,
            ignore_index=0,
        )
    for name, value in {"nan": math.nan, "inf": math.inf, "masked": -math.inf}.items():
        scores = with_set(("1, 1", value), ("2, 0", value))
        yield replace(_loss(operator, name, (4, 3), scores, drawn("cycle", (0, 1, 2)), reduction="none"), grad=False)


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
        "tiles": _tiles,
        "vocabularies": _vocabularies,
        "degenerate": _degenerate,
        "long": _long,
        "special": _special,
        "magnitudes": _magnitudes,
        "layouts": _layouts,
    },
)
