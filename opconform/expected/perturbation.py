"""Estimates a bound for a reference that cannot be traced, by watching how its outputs move."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from opconform.bounds import Precision
from opconform.core.dtypes import Array, float_format
from opconform.expected.drawn_case import DrawnCase
from opconform.expected.tracing import plain_outputs
from opconform.spec.draw import generator

_ROUNDS = 8
_MARGIN = 4
_SINGLE_STEP = 2 * float_format("float32").roundoff


def estimated_bounds(
    drawn: DrawnCase, arguments: Sequence[Any], values: Sequence[Array], precision: Precision
) -> list[Array | None]:
    """Jittered inputs show how ill-conditioned each output is, and float32 inputs show the formula's cancellation."""
    rng = generator(drawn.case, drawn.seed, "perturbation")
    floats = [x is not None and x.dtype == np.float64 for x in arguments]
    # In units of one step, whatever its size.
    spreads = [np.abs(array) if array.dtype == np.float64 else None for array in values]

    def record(outputs: Sequence[Array], baselines: Sequence[Array], size: float) -> None:
        for place, (output, baseline) in enumerate(zip(outputs, baselines, strict=True)):
            if (spread := spreads[place]) is not None:
                spreads[place] = np.fmax(spread, np.nan_to_num(np.abs(output - baseline), posinf=0.0) / size)

    def jittered(size: float) -> list[Any]:
        return [
            np.asarray(x * (1 + size * rng.uniform(-1, 1, x.shape))) if f else x
            for x, f in zip(arguments, floats, strict=True)
        ]

    for _ in range(_ROUNDS):
        record(plain_outputs(drawn, jittered(precision.step)), values, precision.step)
        single = [x.astype(np.float32) if f else x for x, f in zip(jittered(64 * _SINGLE_STEP), floats, strict=True)]
        with suppress(TypeError, ValueError):  # it may insist on float64
            double = [x.astype(np.float64) if f else x for x, f in zip(single, floats, strict=True)]
            record(plain_outputs(drawn, single), plain_outputs(drawn, double), _SINGLE_STEP)

    longest = max((length for x in arguments if x is not None for length in x.shape), default=1)
    unit = _MARGIN * (precision.rounding(4) + math.sqrt(longest) * precision.accumulator)
    return [None if spread is None else _with_floor(spread) * unit + precision.tiny for spread in spreads]


def _with_floor(spread: Array) -> Array:
    """Rounding inside the reference may hide from both probes, so no element is held to much less than the rest."""
    spread = np.nan_to_num(spread, posinf=0.0)
    return np.asarray(np.maximum(spread, np.median(spread) / 2 if spread.size else 0.0))
