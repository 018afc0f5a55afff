"""Confirms the chain rule's gradients by central differences, so that no verdict rests on its rules alone."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opconform.bounds import Tracked
from opconform.core.dtypes import Array, float_format
from opconform.expected.cotangents import signed_weights
from opconform.expected.drawn_case import DrawnCase
from opconform.expected.tracing import plain_outputs

# The later ones are for inputs at the edge of the domain, or far larger than the scale on which the function bends.
_RELATIVE_STEPS = (2.0**-20, 2.0**-32, 2.0**-40)
# Two steps contradict the prediction if they are this many times nearer to each other than to it, or to 0.
_CONCORD = 100
_REFERENCE_ROUNDING = 8 * float_format("float64").roundoff


def _finite(array: Array) -> Any:
    """A mask, or just True where that holds throughout, since a masked sum is several times slower."""
    mask = np.isfinite(array)
    return True if mask.all() else mask


def differences_agree(
    drawn: DrawnCase,
    arguments: Sequence[Any],
    weighted: Sequence[tuple[Any, Array | None]],
    gradients: Mapping[int, tuple[Array, Array]],
    rng: np.random.Generator,
) -> bool | None:
    """Whether the gradients predict the change along a random direction, or None if differences cannot tell.

    `weighted` pairs each traced output with its cotangent. `gradients` has values and bounds by the input's position.
    """
    directions, predicted, mass, slack = {}, 0.0, 0.0, 0.0
    for place, (values, bound) in gradients.items():
        judged = _finite(bound)
        # In the input's own order in memory, which the sums below then keep.
        direction = np.copy(arguments[place])
        direction *= signed_weights(rng, bound.shape)
        directions[place] = np.where(judged, direction, 0.0)
        terms = values * directions[place]
        predicted += float(np.sum(terms, where=judged))
        mass += float(np.sum(np.abs(terms), where=judged))
        slack += float(np.sum(bound * np.abs(directions[place]), where=judged))

    def moved(step: float) -> list[Array]:
        nudged = [np.asarray(x + step * directions[at]) if at in directions else x for at, x in enumerate(arguments)]
        return plain_outputs(drawn, nudged)

    bounded, previous = True, math.nan
    for step in _RELATIVE_STEPS:
        measured, noise = 0.0, _REFERENCE_ROUNDING * mass / step  # the nudged inputs are rounded too
        for above, below, (output, weights) in zip(moved(step), moved(-step), weighted, strict=True):
            if weights is not None and isinstance(output, Tracked):
                counted, known = _finite(weights), _finite(bound := output.bound)
                bounded &= not np.any(np.logical_not(known) & counted)
                roundings = np.abs(output.value) + np.where(known, bound, 0.0) / output.precision.accumulator
                # The second difference covers curvature, and any kink or jump within the step.
                doubt = np.abs((above - output.value) + (below - output.value)) + _REFERENCE_ROUNDING * roundings
                measured += float(np.sum(weights * (above - below), where=counted)) / (2 * step)
                noise += float(np.sum(np.abs(weights) * doubt, where=counted)) / step
        miss = abs(measured - predicted)
        if bounded and _CONCORD * abs(measured - previous) < min(miss, abs(measured)):
            return False
        if miss <= slack + noise < math.inf:
            return True
        previous = measured
    return None
