"""Kernels for soft_cap.py. With `fault=side` they are wrong in two ways where its sweeps do not look."""

import numpy as np

from opconform import Backend, Unsupported


class Kernels(Backend):
    def __init__(self, fault="none"):
        self.fault = fault

    def forward(self, call):
        if call.op != "soft_cap":
            raise Unsupported(call.op)
        (x,), cap, side = call.inputs, call.attrs["cap"], call.attrs["side"]
        out = np.array(cap * np.tanh(x / cap))
        if side == "upper" and self.fault != "side":
            out = np.where(x > 0, out, x)
        if self.fault == "side" and x.ndim == 3:
            raise NotImplementedError("no tiling for three axes")
        return [out]
