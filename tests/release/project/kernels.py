"""Backends that go wrong in each way that an exit code or a known failure tells apart."""

import os
import signal

import numpy as np

from opconform import Backend, Description, Unavailable, Unsupported


def sloppy_negative(x):
    return np.asarray(x * -1.01, x.dtype)


class Faulty(Backend):
    def describe(self):
        return Description(versions={"faulty": "2.5.0"}, traits={"provider": "cpu"})

    def forward(self, call):
        (x,) = call.inputs
        if call.op == "relu":
            return [np.maximum(x, np.zeros_like(x))]
        if call.op == "neg":
            return [sloppy_negative(x)]
        if call.op == "abs":
            raise RuntimeError("out of scratch space")
        if call.op == "sign":
            os._exit(7)
        raise Unsupported(call.op)

    def backward(self, call, cotangents, wrt):
        if call.op != "neg":
            raise Unsupported(call.op)
        return [sloppy_negative(cotangents[0])]


class Absent(Backend):
    def __init__(self):
        raise Unavailable("plug the device in")


class Interrupted(Backend):
    """Under --in-process, it is as if the user pressed Ctrl-C during a call."""

    def forward(self, call):
        signal.raise_signal(signal.SIGINT)
