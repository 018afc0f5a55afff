"""Kernels whose faults show only in all elements together, unless the file `mended` exists. They need only NumPy."""

from pathlib import Path

import numpy as np

from opconform import Backend, Unsupported


class Subtle(Backend):
    """`jitter` is a relative error of alternating sign. Partial sums are rounded after each `tile` of products."""

    def __init__(self, gain="1", jitter="0", tile="0", mended="no such file"):
        if Path(mended).exists():
            gain, jitter, tile = 1, 0, 0
        self.gain, self.jitter, self.tile = np.float32(gain), np.float32(jitter), int(tile)

    def forward(self, call):
        inputs = [x.astype(np.float32) for x in call.inputs if x is not None]
        if any(x.ndim != {"attention": 4, "mat_mul": 2}.get(call.op) for x in inputs):
            raise Unsupported("only attention with four axes, and mat_mul with two")
        out = self.mat_mul(*inputs, call.dtype) if call.op == "mat_mul" else self.attention(*inputs)
        out *= 1 + self.jitter * np.resize([1, -1], out.shape)
        return [out.astype(call.dtype)]

    def attention(self, q, k, v):
        k, v = (np.repeat(x, q.shape[1] // k.shape[1], axis=1) for x in (k, v))
        scores = q @ k.swapaxes(2, 3) / np.sqrt(np.float32(q.shape[3]))
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        return weights / weights.sum(-1, keepdims=True) @ v * self.gain

    def mat_mul(self, a, b, dtype):
        if not self.tile:
            return a @ b
        total = np.zeros((len(a), b.shape[1]), np.float32)
        for start in range(0, len(b), self.tile):
            total += a[:, start : start + self.tile] @ b[start : start + self.tile]
            total = total.astype(dtype).astype(np.float32)
        return total

    def backward(self, call, cotangents, wrt):
        if call.op != "mat_mul" or any(x.ndim != 2 for x in call.inputs):
            raise Unsupported("only mat_mul with two axes")
        a, b, cotangent = (x.astype(np.float32) for x in (*call.inputs, *cotangents))
        gradients = cotangent @ b.T, a.T @ cotangent
        return [(gradients[place] * self.gain).astype(call.dtype) for place in wrt]
