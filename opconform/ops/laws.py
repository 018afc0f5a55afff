"""What a random operator's reference returns: the law that its outputs follow, with all elements independent."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from opconform.core.dtypes import Array, Shape, float_format
from opconform.core.result import Histogram

_BINS = 40
# A sampler's own arithmetic: so many float32 roundings of a value, and a probability good to 22 bits.
_SAMPLER_ROUNDINGS = 16
_SAMPLER_GRAIN = 2.0**-22


class Law(ABC):
    """The methods take a backend's outputs, with floats as float64, and the dtype of the first."""

    shape: Shape

    @abstractmethod
    def impossible(self, outputs: Sequence[Array], dtype: str) -> Array:
        """A mask of the elements that no correct kernel can give."""

    @abstractmethod
    def positions(self, outputs: Sequence[Array], rng: np.random.Generator) -> Array:
        """The draws, flat, as numbers that under the law are independent and have the quantiles of `quantile`."""

    def quantile(self, levels: Array) -> Array:
        """Unless a law says otherwise, a position is a cumulative probability."""
        return levels

    @abstractmethod
    def agreement(self, dtype: str) -> Any:
        """For all elements or for each, a bound on the chance that a fresh draw equals a given one."""

    @abstractmethod
    def histogram(self, outputs: Sequence[Array]) -> Histogram: ...

    def chance_below(self, levels: Array, dtype: str) -> tuple[Array, Array]:
        """The least and the most chance, given rounding, that a position falls below each level."""
        return np.maximum(levels - _SAMPLER_GRAIN, 0), np.minimum(levels + _SAMPLER_GRAIN, 1)


class Continuous(Law):
    """One density for every element."""

    @abstractmethod
    def cdf(self, values: Array) -> Array: ...

    @abstractmethod
    def quantile(self, levels: Array) -> Array: ...

    @abstractmethod
    def before_shift(self, values: Array) -> Array:
        """The size of what a sampler adds its offset to, which it may have rounded to the dtype as well."""

    def _blur(self, values: Array, dtype: str) -> Array:
        arithmetic = _SAMPLER_ROUNDINGS * float_format("float32").roundoff
        size = np.where(np.isfinite(values), np.abs(values) + self.before_shift(values), 0.0)
        return size * (float_format(dtype).roundoff + arithmetic) + float_format(dtype).smallest_subnormal

    def support(self, dtype: str) -> tuple[float, float]:
        """The least and the most that a correct kernel can give."""
        ends = self.quantile(np.array([0.0, 1.0]))
        low, high = ends + self._blur(ends, dtype) * [-1, 1]
        return float(low), float(high)

    def impossible(self, outputs: Sequence[Array], dtype: str) -> Array:
        low, high = self.support(dtype)
        return np.asarray(~(np.isfinite(outputs[0]) & (low <= outputs[0]) & (outputs[0] <= high)))

    def positions(self, outputs: Sequence[Array], rng: np.random.Generator) -> Array:
        return outputs[0].ravel()

    def chance_below(self, levels: Array, dtype: str) -> tuple[Array, Array]:
        values = self.quantile(levels)
        blur = self._blur(values, dtype)
        least, _ = super().chance_below(self.cdf(values - blur), dtype)
        _, most = super().chance_below(self.cdf(values + blur), dtype)
        return least, most

    def agreement(self, dtype: str) -> float:
        least, most = self.chance_below(np.linspace(0, 1, 1025), dtype)
        return float(np.max(most - least))

    def histogram(self, outputs: Sequence[Array]) -> Histogram:
        low, high = self.quantile(np.array([1e-4, 1 - 1e-4]))
        edges = np.linspace(low - (high - low) / 18, high + (high - low) / 18, _BINS + 1)
        observed = np.diff(np.searchsorted(np.sort(outputs[0], axis=None), edges)) / max(outputs[0].size, 1)
        return Histogram(*(tuple(column.tolist()) for column in (edges, observed, np.diff(self.cdf(edges)))))


@dataclass
class Normal(Continuous):
    """A normal law, cut to [low, high]. It works with logarithms, so it holds however far out that range lies."""

    shape: Shape
    mean: float
    std: float
    low: float = -np.inf
    high: float = np.inf

    def _lower_tail(self) -> tuple[float, float, float]:
        """A sign that mirrors the range into the lower tail, and there log Φ at its far end and at its near end."""
        sign = -1.0 if self.low - self.mean > self.mean - self.high else 1.0
        far, near = np.sort(scipy.special.log_ndtr(sign * (np.array([self.low, self.high]) - self.mean) / self.std))
        return sign, far, near

    def cdf(self, values: Array) -> Array:
        sign, far, near = self._lower_tail()
        log_mass = scipy.special.log_ndtr(sign * (np.clip(values, self.low, self.high) - self.mean) / self.std)
        beyond = np.expm1(log_mass - near) / np.expm1(far - near)
        return np.asarray(beyond if sign < 0 else 1 - beyond)

    def quantile(self, levels: Array) -> Array:
        sign, far, near = self._lower_tail()
        log_mass = near + np.log1p((levels if sign < 0 else 1 - levels) * np.expm1(far - near))
        values = np.clip(self.mean + sign * self.std * scipy.special.ndtri_exp(log_mass), self.low, self.high)
        return np.where(levels <= 0, self.low, np.where(levels >= 1, self.high, values))

    def before_shift(self, values: Array) -> Array:
        return np.abs(values - self.mean)


@dataclass
class Uniform(Continuous):
    shape: Shape
    low: float
    high: float

    def cdf(self, values: Array) -> Array:
        return np.asarray(np.clip((values - self.low) / (self.high - self.low), 0, 1))

    def quantile(self, levels: Array) -> Array:
        return np.asarray(self.low * (1 - levels) + self.high * levels)

    def before_shift(self, values: Array) -> Array:
        return np.abs(values - self.low)
