"""Correct kernels for huber_loss and norm that round in other ways: `-b other_rounding.py:OtherRounding:...`."""

import numpy as np

from opconform import Backend, Unsupported
from opconform_numpy import NumpyBackend

OPERATORS = ("huber_loss", "norm")
# Between them they take each value of each option.
VARIANTS = [
    "order=sequential",
    "order=reversed,divide=reciprocal",
    "order=pairwise,divide=reciprocal,steps=rounded",
    "order=sequential,steps=rounded",
    "order=pairwise,steps=double",
]


class OtherRounding(Backend):
    """`steps`: 16-bit floats in float32 (single), the same but to their own digits at each step (rounded), or double"""

    def __init__(self, order="sequential", divide="divide", steps="single"):
        self.order, self.divide, self.steps = order, divide, steps
        self.refuser = NumpyBackend()

    def forward(self, call):
        if call.op not in OPERATORS:
            raise Unsupported(call.op)
        self.refuser.forward(call)
        return self._run(getattr(self, call.op), call, call.inputs)

    def backward(self, call, cotangents, wrt):
        if call.op not in OPERATORS:
            raise Unsupported(call.op)
        gradients = self._run(getattr(self, f"{call.op}_backward"), call, [cotangents[0], *call.inputs])
        return [gradients[place] for place in wrt]

    def _run(self, kernel, call, arrays):
        carrier = np.float64 if self.steps == "double" or call.dtype == "float64" else np.float32
        self.dtype = call.dtype
        self.bits = {"float16": 11, "bfloat16": 8}.get(call.dtype.name) if self.steps == "rounded" else None
        with np.errstate(all="ignore"):
            results = kernel(*(x.astype(carrier) for x in arrays), **call.attrs)
            return [np.asarray(result).astype(call.dtype) for result in results]

    def r(self, x):
        if self.bits is None:
            return x
        fraction, exponent = np.frexp(np.asarray(x, np.float32))
        return np.ldexp(np.rint(fraction * 2**self.bits) / 2**self.bits, exponent)

    def stored(self, x):
        """With the dtype's subnormal numbers too."""
        return self.r(x) if self.bits is None else np.where(np.abs(x) < 1, x.astype(self.dtype), self.r(x))

    def total(self, terms, axis):
        terms = np.moveaxis(terms, axis, 0)
        if len(terms) == 0:
            terms = np.zeros((1, *terms.shape[1:]), terms.dtype)
        while self.order == "pairwise" and len(terms) > 1:
            terms = np.concatenate([terms[0:-1:2] + terms[1::2], terms[len(terms) // 2 * 2 :]])
        running = np.cumsum(terms[::-1] if self.order == "reversed" else terms, axis=0)
        return self.r(np.moveaxis(running[-1:], 0, axis))

    def over(self, a, b):
        return self.r(a * self.r(1 / b) if self.divide == "reciprocal" else a / b)

    def huber_loss(self, x, y, delta):
        r = self.r
        residual, delta = r(y - x), r(delta)
        size = np.abs(residual)
        if self.order == "sequential":
            linear = r(r(delta * size) - r(delta * delta) / 2)
            return np.where(size < delta, self.stored(residual * residual) / 2, linear), residual
        inner = np.minimum(size, delta)
        return r(r(inner * inner) / 2 + r(delta * r(size - inner))), residual

    def huber_loss_backward(self, g, x, y, delta):
        residual, delta = self.r(x - y), self.r(delta)
        dx = self.r(g * np.where(np.abs(residual) < delta, residual, delta * np.sign(residual)))
        return dx, -dx

    def norm(self, x, axis, epsilon):
        r = self.r
        length = r(np.sqrt(r(self.total(r(x * x), axis) + r(epsilon))))
        return self.over(x, length), length

    def norm_backward(self, g, x, axis, epsilon):
        r = self.r
        unit, length = self.norm(x, axis, epsilon)
        if self.order == "sequential":
            cube = r(r(length * length) * length)
            return [r(self.over(g, length) - r(x * self.over(self.total(r(g * x), axis), cube)))]
        return [self.over(r(g - r(unit * self.total(r(g * unit), axis))), length)]
