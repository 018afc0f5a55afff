"""Keys' cubic filter, which resize and grid_sample share."""

import numpy as np

from opconform_numpy.table import Array


def keys_weights(distance: Array, a: float) -> Array:
    inner = (distance - 1) * ((a + 2) * distance**2 - distance - 1)
    return np.asarray(np.where(distance < 1, inner, a * (distance - 1) * np.minimum(distance - 2, 0) ** 2))


def keys_slopes(distance: Array, a: float) -> Array:
    inner = distance * (3 * (a + 2) * distance - 2 * (a + 3))
    return np.where(distance < 1, inner, a * (3 * distance - 4) * np.minimum(distance - 2, 0))
