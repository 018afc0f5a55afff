"""What products need in place of the usual data, on which nearly every one would overflow or vanish."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from opconform.bounds import Precision
from opconform.bounds.reductions import order_matters
from opconform.core.case import Source
from opconform.core.dtypes import FLOATS, INTEGERS, SIGNED, Array, float_format, integer_range
from opconform.ops.definition import Family, Operator, Setting
from opconform.ops.draft import Draft
from opconform.ops.families.derived import extended, refined, without
from opconform.ops.families.edges import drawn, with_set
from opconform.ops.families.lines import LENGTH
from opconform.ops.families.views import View

_LONGEST_INTEGER_LINE = 64


def factors(setting: Setting) -> Source:
    """Closer to 1 as the tensor grows, so that the product stays in range."""
    size = max((np.prod(shape) for shape in setting.shapes.values()), default=1)
    if setting.dtype in FLOATS:
        reach = 1 + min(1.0, 4 / float(np.sqrt(max(size, 1))))
        return Source("magnitudes", (1 / reach, reach))
    units = (1, -1) if setting.dtype in SIGNED else (1, 1)
    return Source("choice", (2, 3, *units * 3))


def leaves_range(x: Array, add_up: Any, dtype: str) -> Any:
    """Where the order of the factors decides whether they overflow or underflow. No gradient is judged there."""
    return order_matters(x, add_up, Precision.of([dtype])) if dtype in FLOATS else None


def _zeros(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    """The gradient at a lone zero is the product of the rest, which dividing by the factor cannot give."""
    for view in views:
        cells = view.cells(("1", "0", 0), ("2", "-1", 0), ("3", "3", 0), ("4", "1:3", 0), ("5", "::4", 0))
        yield view.draft(operator, "zero-factor", 6, 7, with_set(*cells))


def _wide(views: Sequence[View], operator: Operator, dtype: str) -> Iterator[Draft]:
    for view in views:
        if dtype in INTEGERS:
            # Odd factors, whose product needs nearly every bit.
            root = int(integer_range(dtype)[1] ** (1 / 3)) - 2
            yield view.draft(operator, "all-bits", 17, 3, drawn("choice", [root - n | 1 for n in range(0, 40, 2)]))
            continue
        reach = 1000.0 if dtype == "float16" else float_format(dtype).largest ** (1 / 16)
        # In float16 the first two overflow, or underflow, and the rest make up for it.
        for name, size in (("rise-and-fall", reach), ("fall-and-rise", 1 / reach / 8)):
            x = with_set(*view.cells((":", ":2", size), (":", "2:4", 1 / size)))
            yield view.draft(operator, name, 4, 6, x)
        yield view.draft(operator, "mixed-sizes", LENGTH, 3, drawn("magnitudes", (0.05, 20)))


def _in_range(draft: Draft, dtype: str) -> Draft | None:
    return None if dtype in INTEGERS and max(draft.shape or (), default=0) > _LONGEST_INTEGER_LINE else draft


def of_products(family: Family, views: Sequence[View]) -> Family:
    kept = refined(without(family, "long", "masked", "magnitudes"), _in_range)
    return extended(kept, kept.name, zeros=partial(_zeros, views), magnitudes=partial(_wide, views))
