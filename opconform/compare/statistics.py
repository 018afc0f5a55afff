"""Tests of whether draws follow a law. Each gives its result as a deviation over the most that is allowed."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from opconform.core.dtypes import Array
from opconform.ops.laws import Law

# The chance that a correct kernel fails one distribution check, and the share of that which each test may use.
FALSE_ALARM_RATE = 1e-9
ALPHA = FALSE_ALARM_RATE / 6

_TAILS = 10.0 ** np.arange(-5, -1.9, 0.5)
LEVELS = np.concatenate([_TAILS, np.arange(1, 32) / 32, 1 - _TAILS[::-1]])


@dataclass(frozen=True)
class Deviation:
    ratio: float
    finding: str


@dataclass(frozen=True)
class Ranges:
    """For every pair of quantiles: their levels, the draws between them, and the least and the most chance of that."""

    low: Array
    high: Array
    counts: Array
    least: Array
    most: Array


def quantile_ranges(law: Law, positions: Array, dtype: str) -> Ranges:
    levels, least, most = (np.concatenate([[0.0], it, [1.0]]) for it in (LEVELS, *law.chance_below(LEVELS, dtype)))
    below = np.concatenate([[0], np.searchsorted(np.sort(positions), law.quantile(LEVELS)), [positions.size]])
    start, stop = np.triu_indices(levels.size, 1)
    chances = np.clip([least[stop] - most[start], most[stop] - least[start]], 0, 1)
    return Ranges(levels[start], levels[stop], below[stop] - below[start], *chances)


def frequencies(law: Law, positions: Array, dtype: str) -> Deviation:
    """Count the draws between every pair of quantiles, and bound each count's chance by Chernoff's inequality."""
    count, ranges = positions.size, quantile_ranges(law, positions, dtype)
    seen = ranges.counts / count
    nearest = np.clip(seen, ranges.least, ranges.most)
    surprise = count * (scipy.special.rel_entr(seen, nearest) + scipy.special.rel_entr(1 - seen, 1 - nearest))
    worst = int(np.argmax(surprise))
    low, high = ranges.low[worst], ranges.high[worst]
    finding = (
        f"{seen[worst]:.4%} of {count} draws lie between the {low:g} and {high:g} quantiles, expected {high - low:.4%}"
    )
    return Deviation(math.sqrt(max(surprise[worst], 0) / math.log(2 * seen.size / ALPHA)), finding)


def dependence(law: Law, positions: Array) -> Deviation:
    """Correlate each draw's side of the median with every later one's, and bound the sums by Azuma's inequality."""
    count = positions.size
    above = positions > law.quantile(np.array(0.5))
    bias = 2 * np.count_nonzero(above) / count - 1
    length = scipy.fft.next_fast_len(2 * count, real=True)
    centred = np.zeros(length, np.float32)
    centred[:count] = np.array([-1 - bias, 1 - bias], np.float32).take(above.view(np.uint8))
    spectrum = scipy.fft.rfft(centred, overwrite_x=True)
    spectrum *= spectrum.conj()
    sums = scipy.fft.irfft(spectrum, length, overwrite_x=True)[1:count]
    scaled = np.abs(sums) / _root_of_pairs(count)
    worst = int(np.argmax(scaled))
    finding = f"draws {worst + 1} apart are not independent: correlation {sums[worst] / (count - worst - 1):.3f}"
    return Deviation(
        float(scaled[worst]) / ((1 + abs(bias)) ** 2 * math.sqrt(2 * math.log(2 * count / ALPHA))), finding
    )


@lru_cache(maxsize=2)
def _root_of_pairs(count: int) -> Array:
    """The square root of how many pairs of draws there are at each lag from 1."""
    return np.sqrt(np.arange(count - 1, 0, -1, dtype=np.float32))
