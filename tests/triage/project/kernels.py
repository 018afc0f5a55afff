"""A huber_loss that needs only the backend API. It goes wrong, as `fault` says, unless the file `mended` exists."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np

from opconform import Backend, Reproducer, Unsupported


class Kernels(Backend):
    def __init__(self, fault="tail", mended="no such file"):
        self.fault = "none" if Path(mended).exists() else fault
        self.calls = 0

    def forward(self, call):
        if call.op != "huber_loss" or call.dtype != "float32":
            raise Unsupported("only huber_loss in float32")
        x, y = call.inputs
        residual, delta = y - x, np.float32(call.attrs["delta"])
        size = np.abs(residual)
        out = np.array(np.where(size <= delta, residual / 2 * residual, delta * (size - delta / 2)))
        self.calls += 1
        if self.fault == "tail" and out.ndim and out.shape[-1] > 16:
            out[..., -1] = 0
        if self.fault == "second call" and self.calls > 1:
            out += 1
        if self.fault == "third call" and self.calls > 2 and x.size < 30:
            out += 1
        if self.fault == "third call" and x.size >= 30:
            out += 1
        if np.isnan(x).any() and x.size >= 3:
            self.misbehave(x)
        return [out, residual]

    def misbehave(self, x):
        if self.fault == "segv":
            ctypes.string_at(0)
        if self.fault == "exit":
            os._exit(0)
        if self.fault == "hang":
            time.sleep(600)
        if self.fault == "raise":
            raise RuntimeError(f"cannot tile {x.shape}")


class WithHook(Kernels):
    """`hook` is how its reproducer behaves."""

    def __init__(self, hook):
        super().__init__("raise")
        self.hook = hook

    def reproducer(self, call, cotangents, wrt):
        if self.hook == "crashes":
            os.abort()
        source = {
            "faithful": "def run(inputs):\n    raise RuntimeError(f'cannot tile {inputs[0].shape}')",
            "mistaken": "def run(inputs):\n    return no_such_name",
        }
        return Reproducer(source.get(self.hook, ""), {"../outside": b""} if self.hook == "escapes" else {})
