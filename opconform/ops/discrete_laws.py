"""Laws under which each element has chances of its own, over a few outcomes."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.core.dtypes import Array, float_format
from opconform.core.result import Histogram
from opconform.ops.laws import Law

_MOST_BINS = 40
# For the ratio's complement, its reciprocal, the product, and storing that.
_SCALING_ROUNDINGS = 4


class Discrete(Law):
    """`grain` is how far off a sampler may have a probability, given the dtype that it compares in."""

    grain: float

    @abstractmethod
    def stretch(self, outputs: Sequence[Array]) -> tuple[Array, Array]:
        """For each draw, the chance of a lower outcome and the chance of its own."""

    def positions(self, outputs: Sequence[Array], rng: np.random.Generator) -> Array:
        """A draw stands for a stretch of [0, 1]. A point taken at random from that is uniform under the law."""
        below, own = self.stretch(outputs)
        return np.ravel(below + own * rng.random(self.shape))

    def chance_below(self, levels: Array, dtype: str) -> tuple[Array, Array]:
        return super().chance_below(levels - self.grain, dtype)[0], super().chance_below(levels + self.grain, dtype)[1]


def _histogram(outcomes: Array, shares: Array) -> Histogram:
    """Outcomes are whole numbers from 0. Neighbours share a bin if there are many."""
    starts = np.arange(0, len(shares), -(-len(shares) // _MOST_BINS))
    edges = np.append(starts, len(shares)) - 0.5
    observed = np.histogram(outcomes.astype(np.float64), edges)[0] / max(outcomes.size, 1)
    return Histogram(*(tuple(column.tolist()) for column in (edges, observed, np.add.reduceat(shares, starts))))


class Bernoulli(Discrete):
    """Each element is 1 with its own chance, and otherwise 0."""

    def __init__(self, chances: Array, dtype: str) -> None:
        self.chances, self.shape, self.grain = chances, chances.shape, float_format(dtype).roundoff

    def impossible(self, outputs: Sequence[Array], dtype: str) -> Array:
        return np.asarray(~(((outputs[0] == 1) & (self.chances > 0)) | ((outputs[0] == 0) & (self.chances < 1))))

    def stretch(self, outputs: Sequence[Array]) -> tuple[Array, Array]:
        is_one = outputs[0] == 1
        return np.where(is_one, 1 - self.chances, 0.0), np.where(is_one, self.chances, 1 - self.chances)

    def agreement(self, dtype: str) -> Any:
        return np.minimum(np.maximum(self.chances, 1 - self.chances) + self.grain, 1)

    def histogram(self, outputs: Sequence[Array]) -> Histogram:
        share = self.chances.sum() / max(self.chances.size, 1)
        return _histogram(outputs[0], np.array([1 - share, share]))


class Categorical(Discrete):
    """Each row of the output holds draws of a class, with the chances in that row of `chances`."""

    def __init__(self, chances: Array, draws: int, dtype: str) -> None:
        self.chances, self.shape = chances, (len(chances), draws)
        # Each chance may be rounded to the dtype, and their running sum is kept in float32 at least.
        self.grain = 2 * float_format(dtype).roundoff + chances.shape[1] * float_format("float32").roundoff

    def _of_classes(self, table: Array, classes: Array) -> Array:
        return np.take_along_axis(table, np.clip(classes, 0, table.shape[1] - 1), axis=1)

    def impossible(self, outputs: Sequence[Array], dtype: str) -> Array:
        classes = outputs[0]
        is_a_class = (classes >= 0) & (classes < self.chances.shape[1])
        return np.asarray(~is_a_class | (self._of_classes(self.chances, classes) == 0))

    def stretch(self, outputs: Sequence[Array]) -> tuple[Array, Array]:
        own = self._of_classes(self.chances, outputs[0])
        return self._of_classes(np.cumsum(self.chances, axis=1), outputs[0]) - own, own

    def agreement(self, dtype: str) -> Any:
        return np.minimum(self.chances.max(axis=1, keepdims=True) + self.grain, 1)

    def histogram(self, outputs: Sequence[Array]) -> Histogram:
        return _histogram(outputs[0], self.chances.sum(axis=0) / max(len(self.chances), 1))


class Thinned(Discrete):
    """Each element is dropped with one chance, or else scaled up to keep its mean. A mask may say which."""

    def __init__(self, data: Array, ratio: float, dtype: str) -> None:
        self.scaled, self.shape = data / (1 - ratio), data.shape
        self.keeping = Bernoulli(np.full(data.shape, 1 - ratio), dtype)
        self.grain = self.keeping.grain
        # The ratio is a float32, so the scale may be computed as one.
        roundoff = max(float_format(dtype).roundoff, float_format("float32").roundoff)
        tiny = (
            float_format(dtype).smallest_subnormal
            if dtype == "float16"
            else float_format(dtype).smallest_normal / (1 - ratio)
        )
        self.allowance = np.nan_to_num(np.abs(self.scaled), posinf=0) * _SCALING_ROUNDINGS * roundoff + tiny
        self.overflows = np.abs(self.scaled) + self.allowance > float_format(dtype).largest

    def _readings(self, out: Array) -> tuple[Array, Array]:
        """Where a value can be that of a kept element, and where that of a dropped one."""
        kept = (np.abs(out - self.scaled) <= self.allowance) | (np.isnan(out) & np.isnan(self.scaled))
        kept |= self.overflows & (out == np.copysign(np.inf, self.scaled))
        # The standard multiplies by the mask, which gives NaN here. Selecting gives 0.
        return kept, (out == 0) | (np.isnan(out) & (self.overflows | np.isnan(self.scaled)))

    def impossible(self, outputs: Sequence[Array], dtype: str) -> Array:
        kept, dropped = self._readings(outputs[0])
        return np.asarray(~(np.where(outputs[1], kept, dropped) if len(outputs) > 1 else kept | dropped))

    def _fates(self, outputs: Sequence[Array]) -> tuple[Array, Array]:
        """Which elements were kept, and of which that can be told."""
        if len(outputs) > 1:
            return outputs[1], np.ones(self.shape, bool)
        kept, dropped = self._readings(outputs[0])
        return kept, kept != dropped

    def stretch(self, outputs: Sequence[Array]) -> tuple[Array, Array]:
        kept, known = self._fates(outputs)
        below, own = self.keeping.stretch([kept])
        # What an element's value hides may depend on its fate only if it is NaN or infinite.
        known = known & (np.isfinite(self.scaled) & ~self.overflows | (len(outputs) > 1))
        return np.where(known, below, 0.0), np.where(known, own, 1.0)

    def agreement(self, dtype: str) -> Any:
        return np.where(np.abs(self.scaled) > self.allowance, self.keeping.agreement(dtype), 1.0)

    def histogram(self, outputs: Sequence[Array]) -> Histogram:
        kept, known = self._fates(outputs)
        return _histogram(kept[known], np.array(self.keeping.histogram([kept]).expected))
