"""Sweeps for clip and where, whose further inputs the elementwise sweeps know nothing of."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from opconform.core.dtypes import FLOATS, Scalar, Shape, integer_range
from opconform.ops.definition import Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.derived import extended, refined
from opconform.ops.families.edges import BODY_AND_TAIL, drawn, edge, is_lead, ordinary_values, special_values
from opconform.ops.families.elementwise import BROADCASTING, ELEMENTWISE


def _limits(low: Scalar | None, high: Scalar | None) -> dict[str, InputDraft]:
    return {name: drawn("fill", value) for name, value in (("min", low), ("max", high)) if value is not None}


def _between_limits(draft: Draft, dtype: str) -> Draft:
    limits = _limits(-1, 0.75) if dtype in FLOATS else _limits(2, 50)
    # A NaN or an infinity in x leaves the gradient of each limit undefined.
    grad = False if draft.name in ("nan", "inf") else draft.grad
    return replace(draft, inputs={**draft.inputs, **limits}, grad=grad)


def _other_limits(operator: Operator, dtype: str) -> Iterator[Draft]:
    pairs: dict[str, tuple[Scalar | None, Scalar | None]] = {"only-min": (1, None), "only-max": (None, 1)}
    pairs |= {"no-limits": (None, None), "crossed": (3, 1), "equal": (2, 2)}
    values = [*itertools.chain(*special_values(dtype).values()), *ordinary_values(dtype)]
    if dtype in FLOATS:
        pairs |= {"infinite-limits": (-math.inf, math.inf), "relu6": (0, 6)}
    else:
        low, high = integer_range(dtype)
        pairs |= {"widest": (low + 1, high - 1), "upper-half": (high // 2 + 2, None)}
        pairs |= {"past-32-bits": (2**31 + 1, 2**32)} if high > 2**32 else {}
    for name, pair in pairs.items():
        yield edge(operator, name, (BODY_AND_TAIL,), inputs={"x": drawn("cycle", values), **_limits(*pair)}, grad=False)
        if is_lead(operator, dtype) and name != "infinite-limits":
            yield edge(
                operator, f"{name}-finite", (BODY_AND_TAIL,), inputs={"x": drawn("uniform", (-8, 8)), **_limits(*pair)}
            )


CLIP = extended(refined(ELEMENTWISE, _between_limits), "clip", limits=_other_limits)


def _with_condition(draft: Draft, dtype: str) -> Draft:
    if draft.shape is not None or "condition" in draft.inputs:
        return draft
    return replace(draft, inputs={"condition": InputDraft(shape=(2, 1, 67)), **draft.inputs})


def _conditions(operator: Operator, dtype: str) -> Iterator[Draft]:
    if not is_lead(operator, dtype):
        return
    for name, value in (("all-true", 1), ("all-false", 0)):
        yield edge(operator, name, (BODY_AND_TAIL,), inputs={"condition": drawn("fill", value)})
    shapes: Mapping[str, tuple[Shape, Shape, Shape]] = {
        "condition-scalar": ((), (3, 19), (3, 19)),
        "condition-column": ((5, 1), (5, 19), (19,)),
        "condition-largest": ((3, 19), (), ()),
        "x-largest": ((19,), (3, 19), ()),
        "three-ways": ((4, 1, 1), (3, 1), (5,)),
    }
    for name, three in shapes.items():
        yield edge(
            operator,
            name,
            None,
            inputs={it: InputDraft(shape=shape) for it, shape in zip(operator.inputs, three, strict=True)},
        )


WHERE = extended(refined(BROADCASTING, _with_condition), "where", conditions=_conditions)
