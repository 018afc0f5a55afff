"""How much a correct kernel may round, and over what range it can be expected to work."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from opconform.core.dtypes import FLOATS, float_format
from opconform.core.numerics import Numerics

_IEEE = Numerics()
_TF32_BITS = 11
# A 16-bit kernel computes a function in float32 or with a 16-bit routine; neither needs more than this many steps.
_MOST_STEPS_IN_16_BITS = 1.5
# Variances are squares, and must stay within float64.
_VARIANCE_RANGE = 1e140

# How many standard deviations a sum of independent roundings may reach. Each is uniform, and on average 0.73 of what
# the model says, so a correct kernel passes this less often than once in 1e15 elements.
DEVIATIONS = 6.0
# The coherence of an error that is the same in every element, but bounded: a uniform error is at most √3 σ.
BOUNDED = 3.0


@dataclass(frozen=True)
class Precision:
    """A model of a correct kernel's arithmetic.

    An error is either a worst-case bound or, in a `statistical` model, a variance. Both add up, and both scale with
    the `size` of a factor, so one set of rules carries either.

    Attributes:
        bits: Constants with more significant bits than this get rounded.
        step: The relative error granted to one basic step: two roundings, which is machine epsilon.
        accumulator: That of one addition within a sum.
        product: That of each term of a matrix product.
        tiny: Results below this may be flushed to zero.
        huge: Nothing computed from a value above this is judged.
        subnormal: The smallest number that the dtype holds.
        backward: Whether it models a backward kernel.
        statistical: Whether errors are variances.
        repeats: The chance that two elements of the data are equal, and so round alike.
        blocks: Into how many blocks the case is cut. An array stands for that many times its elements.
    """

    bits: int
    step: float
    accumulator: float
    product: float
    tiny: float
    huge: float
    subnormal: float
    backward: bool = False
    statistical: bool = False
    repeats: float = 0.0
    blocks: int = 1

    @staticmethod
    def of(dtypes: Iterable[str], numerics: Numerics = _IEEE) -> "Precision":
        """The precision of the coarsest float among the dtypes."""
        floats = [name for name in dtypes if name in FLOATS]
        return _precision(
            min(floats, key=lambda name: float_format(name).bits_of_precision, default="float32"), numerics
        )

    def rounding(self, steps: float) -> float:
        """The relative error of a function that libraries compute to within so many units in the last place."""
        return self.step * (min(steps, _MOST_STEPS_IN_16_BITS) if self.bits <= _TF32_BITS else steps)

    def size(self, values: Any) -> Any:
        """The factor by which multiplying by these values scales an error."""
        return np.square(values) if self.statistical else np.abs(values)

    def relative(self, steps: float) -> float:
        """The error that a step adds, over the `size` of its result.

        In 16 bits, noise is modelled with no margin: one rounding for a basic step, and 1.5 for a function.
        """
        if self.statistical and self.bits <= _TF32_BITS:
            return float(self.within(self.rounding(steps) / 2))
        return float(self.within(self.rounding(steps)))

    def within(self, limit: Any) -> Any:
        """The error of a value that may be anywhere within `limit` of the true one."""
        return limit * limit / 3 if self.statistical else limit

    def reach(self, error: Any) -> Any:
        """How far from the true value an error may take a correct kernel's."""
        return DEVIATIONS * np.sqrt(error) if self.statistical else error

    def reaching(self, distance: Any) -> Any:
        """The inverse of `reach`."""
        return np.square(distance / DEVIATIONS) if self.statistical else distance

    def coherence(self, roundings: int) -> float:
        """That of so many independent roundings. A few are bounded, and cannot reach as far as a normal law would."""
        return DEVIATIONS**2 * (1 / (roundings * self.blocks + 2) + self.repeats)

    def for_noise(self, repeats: float, blocks: int) -> "Precision":
        tiny, huge = max(self.tiny, 1 / _VARIANCE_RANGE), min(self.huge, _VARIANCE_RANGE)
        return replace(self, statistical=True, tiny=tiny, huge=huge, repeats=repeats, blocks=blocks)

    def for_dtype(self, dtype: str) -> "Precision":
        """The same kind of model, for a stage that is computed in another dtype."""
        other = Precision.of([dtype])
        other = other.for_gradients() if self.backward else other
        return other.for_noise(self.repeats, self.blocks) if self.statistical else other

    def for_gradients(self) -> "Precision":
        """Backward formulas differ in the powers that they form, so only the square root of the range is safe."""
        return replace(self, tiny=math.sqrt(self.tiny), huge=math.sqrt(self.huge), backward=True)

    def without_rounding(self) -> "Precision":
        """What is left of a bound then comes from kinks and ties alone."""
        return replace(self, bits=float_format("float64").bits_of_precision, step=0.0, accumulator=0.0, product=0.0)


@cache
def _precision(dtype: str, numerics: Numerics) -> Precision:
    stored = float_format(dtype)
    accumulated = float_format("float64" if dtype == "float64" else "float32")
    # In float64 the reference rounds as much as the kernel does.
    parties = 2 if dtype == "float64" else 1
    step = 2 * stored.roundoff * parties
    product = 2 * 2.0 ** (1 - _TF32_BITS) if numerics.tf32 and dtype == "float32" else step
    return Precision(
        stored.bits_of_precision,
        step,
        accumulated.roundoff * parties,
        product,
        accumulated.smallest_normal,
        accumulated.largest,
        stored.smallest_subnormal,
    )
