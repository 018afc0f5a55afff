"""Keeps track of how far the errors of an array can line up, as they are added together."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from opconform.bounds.precision import Precision
from opconform.core.dtypes import Array, Shape

# A part of an error, and its coherence.
Term: TypeAlias = tuple[Any, float]

_SAMPLE = 1024
# Terms whose coherences differ by less than this are not worth weighing.
_CLOSE = 0.02


def sample(array: Any, shape: Shape) -> Array:
    """Elements from all over an array that broadcasts to the shape. The samples of such arrays broadcast too."""
    if math.prod(shape) <= _SAMPLE:
        return np.asarray(array)
    array = np.asarray(array)
    return np.asarray(array[_sample_index(shape)[len(shape) - array.ndim :]])


@lru_cache(maxsize=256)
def _sample_index(shape: Shape) -> tuple[slice, ...]:
    """Thins the longest axis again and again, by an odd step, so as not to see one lane of each tile."""
    steps = [1] * len(shape)
    while math.prod(lengths := [-(-n // step) for n, step in zip(shape, steps, strict=True)]) > _SAMPLE:
        steps[lengths.index(max(lengths))] *= 3
    return tuple(slice(None, None, step) for step in steps)


def coherence_of(terms: Sequence[Term], total: Array, precision: Precision) -> float:
    """The coherence of a sum of errors: that of its terms, each weighed by its mean share of the `total`."""
    if not precision.statistical:
        return 0.0
    coherences = [coherence for _, coherence in terms]
    if max(coherences) - min(coherences) < _CLOSE:
        return max(coherences)
    whole = np.ascontiguousarray(sample(total, total.shape))
    # fmax drops the NaN of 0/0 and of ∞/∞.
    shares = [float(np.fmax(sample(error, total.shape) / whole, 0.0).sum()) for error, _ in terms]
    if not 0 < sum(shares) < math.inf:
        return max(coherences)
    return sum(share * coherence for share, coherence in zip(shares, coherences, strict=True)) / sum(shares)


def added(terms: Sequence[Term], precision: Precision) -> tuple[Array, float]:
    """The sum of some errors, and its coherence."""
    total = terms[0][0]
    for error, _ in terms[1:]:
        total = total + error
    total = np.asarray(total)
    return total, coherence_of(terms, total, precision)
