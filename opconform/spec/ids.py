"""A case's id, such as norm/tiny[float32,4x8,axis=1]. Its data and users' known failures depend on each character."""

import math
import re
from functools import lru_cache
from typing import Any

import numpy as np

from opconform.core.case import Case
from opconform.core.dtypes import Shape
from opconform.ops.definition import Attrs, Operator
from opconform.ops.draft import Draft
from opconform.spec.spelling import parse_shape

_SHAPE_IN_ID = re.compile(r",(scalar|\d+(?:x\d+)*)(?=[,\]])")


def case_id(operator: Operator, draft: Draft, dtype: str, stated: Attrs) -> str:
    parts = [dtype]
    if draft.shape is not None:
        parts.append(format_shape(draft.shape))
    for name in operator.attributes:
        if name in stated:
            parts.append(f"{name}={format_attr(stated[name])}")
    return f"{operator.name}/{draft.name}[{','.join(parts)}]"


def stated_in_id(operator: Operator, case: Case) -> tuple[Shape | None, set[str]]:
    """The id is the only record of the shape and the attributes that were stated."""
    rest = case.id.removeprefix(f"{case.op}/{case.name}[{case.dtype}")
    shape = _SHAPE_IN_ID.match(rest)
    return parse_shape(shape[1]) if shape else None, {name for name in operator.attributes if f",{name}=" in rest}


def format_shape(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"


def format_attr(value: Any) -> str:
    if isinstance(value, list):
        return f"({','.join(map(format_attr, value))})"
    if isinstance(value, float):
        return "-0" if value == 0 and math.copysign(1, value) < 0 else _format_float(value + 0.0)
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


@lru_cache(maxsize=1024)
def _format_float(value: float) -> str:
    """The fewest digits that give the number back, as a float32 if it is one."""
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return repr(float(str(single)) if float(single) == value else value).removesuffix(".0")
