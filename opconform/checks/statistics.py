"""Tests of whether draws follow a law. Each gives its result as a deviation over the most that is allowed."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from opconform.core.dtypes import Array
from opconform.ops.laws import Law

# The chance that a correct kernel fails one distribution check, and the share of that which each test may use.
FALSE_ALARM_RATE = 1e-9
ALPHA = FALSE_ALARM_RATE / 6

_TAILS = 10.0 ** np.arange(-5, -1.9, 0.5)
_LEVELS = np.concatenate([_TAILS, np.arange(1, 32) / 32, 1 - _TAILS[::-1]])


@dataclass(frozen=True)
class Deviation:
    ratio: float
    finding: str


def frequencies(law: Law, positions: Array, dtype: str) -> Deviation:
    """Count the draws between every pair of quantiles, and bound each count's chance by Chernoff's inequality."""
    count = positions.size
    least, most = law.chance_below(_LEVELS, dtype)
    levels, least, most = (np.concatenate([[0.0], column, [1.0]]) for column in (_LEVELS, least, most))
    below = np.concatenate([[0], np.searchsorted(np.sort(positions), _LEVELS), [count]])
    start, stop = np.triu_indices(levels.size, 1)
    seen = (below[stop] - below[start]) / count
    nearest = np.clip(seen, np.maximum(least[stop] - most[start], 0), most[stop] - least[start])
    surprise = count * (scipy.special.rel_entr(seen, nearest) + scipy.special.rel_entr(1 - seen, 1 - nearest))
    worst = int(np.argmax(surprise))
    low, high = levels[start[worst]], levels[stop[worst]]
    finding = (
        f"{seen[worst]:.4%} of {count} draws lie between the {low:g} and {high:g} quantiles, expected {high - low:.4%}"
    )
    return Deviation(math.sqrt(max(surprise[worst], 0) / math.log(2 * start.size / ALPHA)), finding)


def dependence(positions: Array) -> Deviation:
    """Correlate each draw's side of the median with every later one's, and bound the sums by Azuma's inequality."""
    count = positions.size
    sides = np.where(positions > 0.5, 1.0, -1.0)
    bias = float(sides.mean())
    length = scipy.fft.next_fast_len(2 * count, real=True)
    spectrum = scipy.fft.rfft((sides - bias).astype(np.float32), length)
    lags = np.arange(1, count)
    sums = scipy.fft.irfft(spectrum.real**2 + spectrum.imag**2, length)[lags]
    ratios = np.abs(sums) / ((1 + abs(bias)) ** 2 * np.sqrt(2 * (count - lags) * math.log(2 * count / ALPHA)))
    worst = int(np.argmax(ratios))
    finding = f"draws {lags[worst]} apart are not independent: correlation {sums[worst] / (count - lags[worst]):.3f}"
    return Deviation(float(ratios[worst]), finding)
