"""Kernels for the operators of plugin.py."""

import numpy as np

from opconform import Backend


class Kernels(Backend):
    def __init__(self, cap="6"):
        self.cap = int(cap)

    def forward(self, call):
        if call.op == "relu6":
            return [np.clip(call.inputs[0], 0, self.cap)]
        x, weight = call.inputs[:2]
        return [np.sum(x * weight, call.attrs["axis"]), weight > 0]

    def backward(self, call, cotangents, wrt):
        x, weight = call.inputs[:2]
        spread = np.expand_dims(cotangents[0], call.attrs["axis"])
        return [spread * (weight, x)[position] for position in wrt]
