import numpy as np

from opconform_numpy import NumpyBackend


class TooLarge(NumpyBackend):
    """Its attention is 2% too large."""

    def forward(self, call):
        gain = np.float32(1.02 if call.op == "attention" else 1)
        return [(output * gain).astype(output.dtype) for output in super().forward(call)]
