"""The truncated normal sampler."""

from collections.abc import Sequence

import numpy as np
import scipy

from opconform import Call
from opconform_numpy.refusals import is_float
from opconform_numpy.table import Array, forward


@forward("truncated_gaussian_random")
def truncated_gaussian_random(
    *, shape: Sequence[int], mean: float, std: float, a: float, b: float, seed: int, call: Call
) -> Array:
    """Inverts the distribution function, in logarithms and in the lower tail, where it keeps its digits."""
    if not is_float(call.dtype):
        raise TypeError(f"expected a floating-point dtype, not {call.dtype}")
    if not (std > 0 and a < b):
        raise ValueError(f"need std > 0 and a < b, not std={std}, a={a}, b={b}")
    scale = -std if a + b > 2 * mean else std
    far, near = scipy.special.log_ndtr(sorted([(a - mean) / scale, (b - mean) / scale]))
    fractions = np.random.default_rng(seed % 2**64 or None).random(shape)
    standard = scipy.special.ndtri_exp(near + np.log1p(fractions * np.expm1(far - near)))
    return np.asarray(np.clip(mean + scale * standard, a, b))
