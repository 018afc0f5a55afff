"""The sweeps of random operators whose chances come from an input, or apply to one."""

import math
from collections.abc import Iterator
from typing import Any

from opconform.core.dtypes import ALL, Shape, float_format
from opconform.ops.definition import Family, Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import BODY_AND_TAIL, drawn, in_layouts, is_lead
from opconform.ops.families.movement.data import awkward_values

# Enough draws to see a chance that is off by 0.01, and by 0.03.
_MANY, _SOME = 2**17, 2**14
_SEEDS = (None, 0, 2**24 - 100)


def _draws(name: str, shape: Shape, given: InputDraft | None = None, outputs: int | None = None, **attrs: Any) -> Draft:
    return Draft(name, shape, {"seed": 7, **attrs}, {"input": given or InputDraft()}, outputs=outputs)


def _coins(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _draws("never", (_SOME,), drawn("fill", 0))
    yield _draws("always", (_SOME,), drawn("fill", 1))
    yield _draws("certain", (BODY_AND_TAIL,), drawn("cycle", (1, 0, -0.0)))
    yield _draws("own-chances", (_SOME // 64, 64))
    yield _draws("fair", (_SOME,), drawn("fill", 0.5))
    if is_lead(operator, dtype):
        for name, chance in (("rare", 1e-4), ("biased", 0.3), ("nearly-always", 0.999)):
            yield _draws(name, (_MANY,), drawn("fill", chance))
        yield from (_draws("fair-seed", (512,), drawn("fill", 0.5), seed=seed) for seed in _SEEDS)
        yield from (_draws("fair-dtype", (512,), drawn("fill", 0.5), dtype=wanted) for wanted in ALL)
        yield from in_layouts(operator, dtype, _draws("", (2, 3, 5, 7), drawn("cycle", (1, 0, 0, 1))))


def _coin_shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    if is_lead(operator, dtype):
        yield from (_draws("certain", shape, drawn("cycle", (1, 0, 0))) for shape in ((), (1,), (2, 3, 4, 5)))
        yield from (_draws("empty", shape) for shape in ((0,), (3, 0)))


BERNOULLI = Family("bernoulli", {"chances": _coins, "shapes": _coin_shapes})


def _classes(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield _draws("own-chances", (4, 7), sample_size=_SOME // 4)
    yield _draws("ruled-out", (3, 7), drawn("cycle", (-math.inf, 0.5, -1, -math.inf)), sample_size=2048)
    # exp overflows, or gives all zeros, unless the largest is taken off first.
    for name, offset in (("high", 1000), ("low", -1000)):
        yield _draws(name, (1, 5), drawn("cycle", [offset + n for n in (0, 1, -1, 2, 0)]), sample_size=4096)
    yield _draws("masked", (2, 6), drawn("cycle", (-float_format(dtype).largest, 0, 1, 0)), sample_size=2048)
    if is_lead(operator, dtype):
        yield _draws("rare", (1, 4), drawn("values", (-8, 0, -0.5, -7)), sample_size=_MANY)
        yield _draws("equal", (2, 3), drawn("fill", 0), sample_size=_SOME)
        yield _draws("rows-apart", (2, 3), drawn("values", (500, 501, 499, -500, -499, -501)), sample_size=4096)
        yield _draws("one-each", (_SOME, 5))
        yield _draws("many-classes", (1, 70_001), sample_size=_SOME)
        yield _draws("dtype", (4, 7), sample_size=512, dtype="int64")
        yield from (_draws("seed", (4, 7), sample_size=128, seed=seed) for seed in _SEEDS)
        yield from in_layouts(operator, dtype, _draws("", (5, 7), drawn("normal", (0, 4)), sample_size=256))


def _class_shapes(operator: Operator, dtype: str) -> Iterator[Draft]:
    if is_lead(operator, dtype):
        yield _draws("one-class", (3, 1), sample_size=5)
        for count in (17, 1025):
            last = InputDraft(overrides=(("0, :-1", -math.inf), ("1, 1:", -math.inf)))
            yield _draws("only-at-an-end", (2, count), last, sample_size=9)
        yield _draws("empty-batch", (0, 3), sample_size=2)


MULTINOMIAL = Family("multinomial", {"chances": _classes, "shapes": _class_shapes})


def _training(operator: Operator, dtype: str) -> Iterator[Draft]:
    awkward = drawn("cycle", (*awkward_values(dtype), 1))
    yield _draws("training", (_SOME // 64, 64), None, 2, training_mode=1, ratio=0.3)
    yield _draws("training-without-mask", (4099,), training_mode=1)
    yield _draws("training-special", (4 * BODY_AND_TAIL,), awkward, 2, training_mode=1, ratio=0.25)
    if is_lead(operator, dtype):
        for ratio in (0.001, 0.1, 0.999):
            yield _draws("training", (_MANY,), None, 2, training_mode=1, ratio=ratio)
        for shape in ((), (1,), (17,), (2, 3, 4, 5)):
            yield _draws("training-shape", shape, None, 2, training_mode=1, ratio=0.75)
        yield _draws("training-empty", (3, 0), None, 2, training_mode=1)
        yield from (_draws("training-seed", (512,), training_mode=1, seed=seed) for seed in _SEEDS)
        yield from in_layouts(operator, dtype, _draws("", (2, 3, 5, 7), None, 2, training_mode=1))


def _copying(operator: Operator, dtype: str) -> Iterator[Draft]:
    awkward = {"data": drawn("cycle", (*awkward_values(dtype), 1))}
    for name, attrs in (("inference", {"ratio": 0.75}), ("ratio-0", {"ratio": 0, "training_mode": 1})):
        yield Draft(name, (3, 19), attrs, outputs=2)
        yield Draft(f"{name}-special", (BODY_AND_TAIL,), attrs, awkward, grad=False)
    if is_lead(operator, dtype):
        yield from (Draft("inference", shape, outputs=2) for shape in ((), (3, 0)))


DROPOUT = Family("dropout", {"training": _training, "copying": _copying})
