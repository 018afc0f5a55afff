"""Checking an output and its gradients at the sizes of models, beside computing them once in plain float64.

Each case has a process of its own, with one thread. The plain computation is also the kernel, and its time is taken out
of the check's. The memory is the peak of the whole process.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measure import MIB, Row
from numpy.lib.stride_tricks import sliding_window_view

_MOST_TIME, _MOST_MEMORY = 6, 2048 * MIB


def mat_mul(g, a, b):
    return a @ b, g @ b.T, a.T @ g


def layer_normalization(g, x, scale):
    centred = x - x.mean(-1, keepdims=True)
    inverse = 1 / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)
    unit, scaled = centred * inverse, g * scale
    dx = (scaled - scaled.mean(-1, keepdims=True) - unit * (scaled * unit).mean(-1, keepdims=True)) * inverse
    return unit * scale, dx, (g * unit).sum(0)


def attention(g, q, k, v):
    y, dq, dk, dv = map(np.zeros_like, (g, q, k, v))
    scale = q.shape[-1] ** -0.5
    for head in np.ndindex(q.shape[:2]):
        for start in range(0, q.shape[2], 1024):
            rows = (*head, slice(start, start + 1024))
            scores = q[rows] * scale @ k[head].T
            p = np.exp(scores - scores.max(-1, keepdims=True))
            p /= p.sum(-1, keepdims=True)
            y[rows] = p @ v[head]
            ds = p * (g[rows] @ v[head].T - (g[rows] * y[rows]).sum(-1, keepdims=True))
            dq[rows] = ds @ k[head] * scale
            dk[head] += ds.T @ q[rows] * scale
            dv[head] += p.T @ g[rows]
    return y, dq, dk, dv


def conv(g, x, w):
    y, dx, dw = map(np.zeros_like, (g, x, w))
    windows, filters = sliding_window_view(x, w.shape[2:], (2, 3)), w.reshape(len(w), -1)
    for image, row in np.ndindex(len(x), g.shape[2]):
        patches = windows[image, :, row].transpose(0, 2, 3, 1).reshape(filters.shape[1], -1)
        y[image, :, row] = filters @ patches
        dw += (g[image, :, row] @ patches.T).reshape(w.shape)
        shares = (filters.T @ g[image, :, row]).reshape(*w.shape[1:], -1)
        for column in range(w.shape[3]):
            dx[image, :, row : row + w.shape[2], column : column + g.shape[3]] += shares[:, :, column]
    return y, dx, dw


CASES = {
    "mat_mul, 1024×4096×4096": (mat_mul, {"a": (1024, 4096), "b": (4096, 4096)}),
    "conv, 16×128×58×58 by 128×128×3×3": (conv, {"x": (16, 128, 58, 58), "w": (128, 128, 3, 3)}),
    "conv, 1024×1024 by 63×63": (conv, {"x": (1, 1, 1024, 1024), "w": (1, 1, 63, 63)}),
    "layer_normalization, 4096×4096": (layer_normalization, {"x": (4096, 4096), "scale": (4096,)}),
    "attention, 1×8×2048×128": (attention, dict.fromkeys("qkv", (1, 8, 2048, 128))),
    "attention, 1×1×16384×8": (attention, dict.fromkeys("qkv", (1, 1, 16384, 8))),
}


def measure(name: str) -> tuple[float, float, int]:
    """The CPU seconds of the checks and of the plain computation, and the peak memory."""
    from opconform import Description
    from opconform.checks import run_case
    from opconform.core.case import Source
    from opconform.core.exchange import Reply
    from opconform.ops.draft import Draft, InputDraft
    from opconform.ops.registry import get_operator
    from opconform.runner.scheduling.resources import reuse_freed_memory
    from opconform.spec.resolve import resolve

    plain, shapes = CASES[name]
    seconds = []

    class Plain:
        label, description = "plain", Description()

        def invoke(self, request):
            call, start = request.call, time.process_time()
            (g,) = request.cotangents or [np.zeros(call.outputs[0].shape)]
            y, *gradients = plain(*(x.astype(np.float64) for x in (g, *call.inputs) if x is not None))
            arrays = [it.astype(call.dtype) for it in (gradients if request.cotangents else [y])]
            seconds.append(time.process_time() - start)
            return Reply("returned", arrays)

    reuse_freed_memory()
    inputs = {key: InputDraft(Source("normal", (0, 1)), shape) for key, shape in shapes.items()}
    case = resolve(get_operator(plain.__name__), Draft("real", inputs=inputs, grad=True), "bfloat16")
    start = time.process_time()
    results = run_case(case, 0, [Plain()])
    spent = time.process_time() - start - sum(seconds)
    assert [it.status for it in results] == ["pass", "pass"], results
    return spent, min(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def rows(folder: Path) -> Iterator[Row]:
    for name in CASES:
        printed = subprocess.check_output(
            [sys.executable, __file__, name], env={**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        )
        ours, plain, memory = json.loads(printed)
        yield Row(
            f"output and gradients of {name}",
            f"{ours:.3g} s, {memory / MIB:.0f} MiB",
            f"plain float64: {plain:.3g} s",
            f"{ours / plain:.1f}× the time",
            f"{_MOST_TIME}×, {_MOST_MEMORY // MIB} MiB",
            ours <= _MOST_TIME * plain and memory < _MOST_MEMORY,
        )


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
