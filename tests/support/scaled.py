"""NumPy's kernels, with every float that they return scaled."""

import numpy as np

from opconform_numpy import NumpyBackend

# About five roundings in 16 bits.
SMALL_GAINS = {"bfloat16": 0.02, "float16": 0.003, "float32": 1e-4, "float64": 1e-12}


class Scaled(NumpyBackend):
    """By 1 + `gain`, which is a number or one for each dtype."""

    def __init__(self, gain):
        super().__init__()
        self.gain = gain

    def forward(self, call):
        return [self._scaled(array) for array in super().forward(call)]

    def backward(self, call, cotangents, wrt):
        return [self._scaled(array) for array in super().backward(call, cotangents, wrt)]

    def _scaled(self, array):
        if array.dtype.name not in SMALL_GAINS:
            return array
        gain = self.gain[array.dtype.name] if isinstance(self.gain, dict) else float(self.gain)
        with np.errstate(all="ignore"):
            return np.asarray(array.astype(np.float64) * (1 + gain)).astype(array.dtype)
