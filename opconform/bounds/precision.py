"""How much a correct kernel may round, and over what range it can be expected to work."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from opconform.core.dtypes import FLOATS, float_format
from opconform.core.numerics import Numerics

_IEEE = Numerics()
_TF32_BITS = 11
# A 16-bit kernel computes a function in float32 or with a 16-bit routine; neither needs more than this many steps.
_MOST_STEPS_IN_16_BITS = 1.5


@dataclass(frozen=True)
class Precision:
    """A model of a correct kernel's arithmetic.

    Attributes:
        bits: Constants with more significant bits than this get rounded.
        step: The relative error granted to one basic step: two roundings, which is machine epsilon.
        accumulator: That of one addition within a sum.
        product: That of each term of a matrix product.
        tiny: Results below this may be flushed to zero.
        huge: Nothing computed from a value above this is judged.
        backward: Whether it models a backward kernel.
    """

    bits: int
    step: float
    accumulator: float
    product: float
    tiny: float
    huge: float
    backward: bool = False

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
    )
