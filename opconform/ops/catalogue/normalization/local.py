"""Operators that divide by the size of a line, or of a window of channels."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from opconform.bounds import plain, without_derivative
from opconform.ops.decorator import operator
from opconform.ops.definition import Attrs, Family, Operator, Setting, Tensor
from opconform.ops.draft import Draft
from opconform.ops.families.along_axis import ALONG_AXIS
from opconform.ops.families.derived import without
from opconform.ops.families.edges import drawn, edge, in_layouts, is_lead
from opconform.ops.families.lines import line_sweeps
from opconform.ops.families.views import View
from opconform.ops.validation import axis_in_range


def _in_l1(operator: Operator, dtype: str) -> Iterator[Draft]:
    for sweep in ("special", "magnitudes") if dtype in ("float16", "float32") else ():
        for draft in ALONG_AXIS.sweeps[sweep](operator, dtype):
            if draft.attrs["axis"] == -1:
                yield replace(draft, attrs={**draft.attrs, "p": 1})


@operator(family=without(ALONG_AXIS, "masked"), sweeps={"l1": _in_l1}, vary=[{}, {"p": 1}], validate=axis_in_range)
def lp_normalization(input: Tensor, *, axis: int = -1, p: Literal[1, 2] = 2) -> Tensor:
    """Scale each line along an axis to unit L1 or L2 norm. A line of zeros stays zero."""
    is_zero = ~plain(input).any(axis, keepdims=True)
    x = without_derivative(input, is_zero)
    powers = np.where(is_zero, 1.0, np.sum(np.abs(x) if p == 1 else x * x, axis, keepdims=True))
    return x / (powers if p == 1 else np.sqrt(powers))


def _windows(operator: Operator, dtype: str) -> Iterator[Draft]:
    yield edge(operator, "window", (2, 7, 3, 5))
    yield Draft("defaults", (2, 7, 3, 5), {"size": 5}, {"x": drawn("normal", (0, 100))})
    # A sum that slides, adding one square and subtracting another, never recovers from a large one.
    yield edge(operator, "spike", (1, 12, 2, 3), inputs={"x": drawn("uniform", (0.5, 2), overrides=((":, 1", 3e4),))})
    if not is_lead(operator, dtype):
        return
    for size in (1, 5, 7, 17, 2, 4):
        yield edge(operator, "window" if size % 2 else "window-even", (2, 7, 2, 3), {"size": size})
    # Kernels have short cuts for some of these exponents.
    for attrs in ({"beta": 0.5}, {"beta": 1}, {"beta": 2.5, "bias": 0.25}, {"bias": 2}, {"bias": 0}):
        yield edge(operator, "attrs", (2, 5, 2, 3), attrs)
    for name, attrs in {"alpha": {"alpha": 0}, "beta": {"beta": 0}}.items():
        yield edge(operator, f"zero-{name}", (2, 5, 2, 3), attrs)
    for shape in ((3, 5), (2, 5, 7), (2, 5, 2, 3, 2)):
        yield edge(operator, "rank", shape)
    yield edge(operator, "volume-transposed", (2, 5, 2, 3, 2), layout="transposed")
    yield from (edge(operator, "empty", empty) for empty in ((0, 3, 2, 2), (2, 0, 2, 2), (2, 3, 0, 2)))


def _channel_axis(attrs: Attrs, rank: int) -> tuple[int]:
    return (1,)


_ACROSS_CHANNELS = Family(
    "across channels",
    {
        "windows": _windows,
        **line_sweeps(View(lambda lines, length: (1, length, 1, lines), "0, {at}, 0, {line}", {})),
        "layouts": lambda operator, dtype: in_layouts(operator, dtype, edge(operator, "", (2, 5, 3, 4))),
    },
    coupled_axes=_channel_axis,
)


def _has_a_window(setting: Setting) -> None:
    if len(setting.shapes["x"]) < 2:
        raise ValueError(f"x has rank {len(setting.shapes['x'])}, but needs at least 2")
    if setting.attrs["size"] < 1:
        raise ValueError(f"size must be positive, not {setting.attrs['size']}")


@operator(family=without(_ACROSS_CHANNELS, "masked", "long"), vary=[{"size": 3, "alpha": 0.6}], validate=_has_a_window)
def lrn(x: Tensor, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0) -> Tensor:
    """Divide by a power of the sum of squares over neighbouring channels."""
    channels = x.shape[1]
    # A window reaches no further than the channels do.
    before, after = (min(side((size - 1) / 2), channels) for side in (math.floor, math.ceil))
    squares = np.pad(x * x, [(0, 0), (before, after)] + [(0, 0)] * (x.ndim - 2))
    square_sum = np.sum(squares[:, np.add.outer(np.arange(channels), np.arange(before + after + 1))], axis=2)
    return x / (bias + alpha / size * square_sum) ** beta
