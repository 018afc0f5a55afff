"""A backend in one file. Run it with

opconform run --op huber_loss -b examples/my_kernels.py:MyKernels
"""

from collections.abc import Sequence

import numpy as np

from opconform import Backend, Call, Unsupported


class MyKernels(Backend):
    def forward(self, call: Call) -> Sequence[np.ndarray]:
        residual, delta = _residual(call), call.attrs["delta"]
        size = np.abs(residual)
        loss = np.where(size <= delta, residual / 2 * residual, delta * (size - delta / 2))
        return [loss, residual]

    def backward(self, call: Call, cotangents: Sequence[np.ndarray | None], wrt: Sequence[int]) -> Sequence[np.ndarray]:
        delta = call.attrs["delta"]
        by_y = cotangents[0] * np.clip(_residual(call), -delta, delta)
        return [(-by_y, by_y)[position] for position in wrt]


def _residual(call: Call) -> np.ndarray:
    if call.op != "huber_loss" or call.dtype.name in ("float16", "bfloat16"):
        raise Unsupported("only huber_loss, in float32 and float64")
    x, y = call.inputs
    if not all(isinstance(it, np.ndarray) and it.dtype.kind == "f" for it in (x, y)) or x.dtype != y.dtype:
        raise TypeError("x and y must be floating-point tensors of one dtype")
    if x.shape != y.shape:
        raise ValueError(f"x has shape {x.shape}, and y {y.shape}")
    return y - x
