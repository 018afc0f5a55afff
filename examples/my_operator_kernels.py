"""Kernels for the operator of my_operator.py."""

import numpy as np

from opconform import Backend, Unsupported


class Kernels(Backend):
    def forward(self, call):
        return [(call.attrs["cap"] * _squashed(call)).astype(call.dtype)]

    def backward(self, call, cotangents, wrt):
        return [(cotangents[0] * (1 - _squashed(call) ** 2)).astype(call.dtype)]


def _squashed(call):
    if call.op != "soft_cap":
        raise Unsupported(call.op)
    (x,) = call.inputs
    return np.tanh(x.astype(np.promote_types(x.dtype, np.float32)) / call.attrs["cap"])
