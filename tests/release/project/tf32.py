"""A matrix product that rounds its operands as a tensor core does."""

import numpy as np

from opconform import Backend, Description


def to_tf32(x):
    bits = np.ascontiguousarray(x).view(np.uint32)
    return ((bits + np.uint32(0x1000)) & np.uint32(0xFFFFE000)).view(np.float32)


def product(a, b):
    return to_tf32(a) @ to_tf32(b)


class Undeclared(Backend):
    def forward(self, call):
        return [product(*call.inputs)]

    def backward(self, call, cotangents, wrt):
        (a, b), (cotangent,) = call.inputs, cotangents
        gradients = [product(cotangent, b.T), product(a.T, cotangent)]
        return [gradients[position] for position in wrt]


class Declared(Undeclared):
    def describe(self):
        return Description(reduced_precision="tf32")
