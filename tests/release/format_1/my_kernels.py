"""The NumPy backend with a bug of each sort that a report has to explain."""

import os
import sys
from dataclasses import replace

import numpy as np

from opconform import Description, Unsupported
from opconform_numpy import NumpyBackend

BLOCK = 8


class Kernels(NumpyBackend):
    def describe(self):
        return Description(versions={"my-kernels": "0.3.0"})

    def forward(self, call):
        if call.op == "has_inf" and call.dtype.name == "bfloat16":
            raise Unsupported("no bfloat16 kernel")
        if call.op == "truncated_gaussian_random":
            call = replace(call, attrs={**call.attrs, "std": call.attrs["std"] * 1.25})
        out, *rest = super().forward(call)
        out = np.array(out, order="C")
        if call.op == "concat" and out.size == 0:
            print("concat: the output buffer is null", file=sys.stderr, flush=True)
            os._exit(7)
        if call.op == "huber_loss":
            out.reshape(-1)[out.size // BLOCK * BLOCK :] = 0
        if call.op == "norm" and call.dtype == np.float16:
            out *= np.float16(1.25)
        if call.op == "has_nan":
            out[...] = False
        return [out, *rest]

    def backward(self, call, cotangents, wrt):
        if call.op == "norm":
            raise Unsupported("no backward kernel")
        return super().backward(call, cotangents, wrt)
