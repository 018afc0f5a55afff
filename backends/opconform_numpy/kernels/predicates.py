"""Tests for NaN and infinity."""

import numpy as np

from opconform_numpy.table import Array, forward


@forward("isinf", floats_only=True)
def isinf(x: Array, *, detect_negative: int, detect_positive: int) -> Array:
    return np.asarray(np.isinf(x) & np.where(x < 0, bool(detect_negative), bool(detect_positive)))


forward("isnan", floats_only=True)(np.isnan)
forward("isfinite", floats_only=True)(np.isfinite)
forward("has_inf", floats_only=True)(lambda x: np.isinf(x).any())
forward("has_nan", floats_only=True)(lambda x: np.isnan(x).any())
forward("all_finite", floats_only=True)(lambda x: np.isfinite(x).all())
