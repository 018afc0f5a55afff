"""Running sums and products along an axis."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from opconform.bounds import computed_in, plain, uncertain, uncertain_gradient
from opconform.core.dtypes import item_size
from opconform.ops.catalogue.reduction import ACCUMULATED
from opconform.ops.decorator import operator
from opconform.ops.definition import Input, Setting, Tensor
from opconform.ops.draft import Draft
from opconform.ops.families.along_axis import ALONG_AXIS, VIEWS
from opconform.ops.families.derived import refined, without
from opconform.ops.families.reduction.products import factors, leaves_range, of_products
from opconform.ops.validation import axis_in_range

_DIRECTIONS = [{"axis": -1}, {"exclusive": 1}, {"reverse": 1}, {"exclusive": 1, "reverse": 1}]


def _scan(
    running: Callable[..., Tensor], x: Tensor, *, identity: int, axis: int, exclusive: int, reverse: int
) -> Tensor:
    order = slice(None, None, -1 if reverse else 1)
    lines = np.moveaxis(x, axis, 0)[order]
    if exclusive:
        lines = np.concatenate([np.full_like(lines[:1], identity), lines[:-1]])
    return np.moveaxis(running(lines, axis=0)[order], 0, axis)


@operator(dtypes=ACCUMULATED, family=without(ALONG_AXIS, "masked"), vary=_DIRECTIONS, validate=axis_in_range)
def cum_sum(x: Tensor, *, axis: int, exclusive: Literal[0, 1] = 0, reverse: Literal[0, 1] = 0) -> Tensor:
    """The running sum along an axis."""
    return _scan(np.cumsum, x, identity=0, axis=axis, exclusive=exclusive, reverse=reverse)


def _product_leaves_range(x: Tensor, *, axis: int, exclusive: int, reverse: int, setting: Setting) -> Tensor:
    """Where some order of the factors overflows or underflows on the way."""
    add_up = partial(_scan, np.cumsum, identity=0, axis=axis, exclusive=exclusive, reverse=reverse)
    return leaves_range(x, add_up, setting.dtype)


@operator(
    dtypes=ACCUMULATED,
    inputs={"x": Input(domain=factors)},
    family=of_products(ALONG_AXIS, VIEWS),
    vary=_DIRECTIONS,
    validate=axis_in_range,
    silent=_product_leaves_range,
)
def cum_prod(x: Tensor, *, axis: int, exclusive: Literal[0, 1] = 0, reverse: Literal[0, 1] = 0) -> Tensor:
    """The running product along an axis."""
    products = _scan(np.cumprod, x, identity=1, axis=axis, exclusive=exclusive, reverse=reverse)
    # Away from zeros, backward kernels multiply by the whole product and divide by the factor.
    return uncertain_gradient(products, steps=4)


def _affordable(draft: Draft, dtype: str) -> Draft | None:
    """Tracing a scan costs a pass for each doubling of the length. Short lines show the same faults in a gradient."""
    shape = draft.shape or (0,)
    if math.prod(shape) > 100_000:
        return None
    return replace(draft, grad=False) if max(shape) > 300 else draft


@operator(family=refined(ALONG_AXIS, _affordable), validate=axis_in_range)
def log_cum_sum_exp(x: Tensor, *, axis: int = 0, setting: Setting) -> Tensor:
    """The logarithm of the running sum of exponentials along an axis."""
    totals = np.moveaxis(computed_in(x, "float32") if item_size(setting.dtype) == 2 else x, axis, 0)
    reach = 1
    while reach < len(totals):
        merged = np.logaddexp(totals[reach:], totals[:-reach])
        # A kernel that goes element by element rounds `reach` times for this one merge, and at least at size 1.
        merged = uncertain(merged, steps=reach / 2, of=np.abs(plain(merged)) + 1)
        totals = np.concatenate([totals[:reach], merged])
        reach *= 2
    # Backward kernels take the cotangent's logarithm, subtract the total, add x and exponentiate.
    totals = uncertain_gradient(totals, steps=8 + 2 * np.abs(np.nan_to_num(plain(totals), posinf=0, neginf=0)))
    return computed_in(np.moveaxis(totals, 0, axis), setting.dtype)
