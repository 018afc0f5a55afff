"""Times the bundled C kernels beside NumPy and ONNX Runtime, on large float32 tensors.

    python benchmarks/native_kernels.py [--size 4096] [--repeats 15]

Every contender allocates its outputs in each call. They take turns, so that noise falls on all alike, and each figure
is a median. NumPy's is the plain expression that one would write. ONNX Runtime's includes its backend's overhead.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opconform import Call, OutputInfo, Unsupported
from opconform_native import NativeBackend
from opconform_ort import OrtBackend

Array = NDArray[Any]
Contender = Callable[[], Sequence[Array]]


@dataclass(frozen=True)
class Workload:
    title: str
    op: str
    inputs: Sequence[Array]
    attrs: dict[str, Any]
    outputs: Sequence[str]
    in_numpy: Contender


def huber_loss(x: Array, y: Array) -> Sequence[Array]:
    residual = y - x
    size = np.abs(residual)
    return np.where(size <= 1, 0.5 * residual * residual, size - 0.5), residual


def norm(x: Array, axis: int) -> Sequence[Array]:
    length = np.sqrt(np.sum(x * x, axis, keepdims=True) + 1e-10)
    return x / length, length


def softmax(x: Array) -> Sequence[Array]:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return [powers / powers.sum(-1, keepdims=True)]


def workloads(size: int) -> Iterator[Workload]:
    x, y = np.random.default_rng(0).standard_normal((2, size, size), np.float32)
    a, b = x[: size // 4, : size // 4].copy(), y[: size // 4, : size // 4].copy()
    yield Workload("huber_loss", "huber_loss", [x, y], {"delta": 1.0}, ["out", "residual"], partial(huber_loss, x, y))
    for axis in (1, 0):
        attrs = {"axis": axis, "epsilon": 1e-10}
        yield Workload(f"norm, axis {axis}", "norm", [x], attrs, ["out", "norm"], partial(norm, x, axis))
    yield Workload("has_nan", "has_nan", [x], {}, ["out"], lambda: [np.asarray(np.isnan(x).any())])
    yield Workload("sigmoid", "sigmoid", [x], {}, ["out"], lambda: [1 / (1 + np.exp(-x))])
    yield Workload("softmax", "softmax", [x], {"axis": -1}, ["out"], partial(softmax, x))
    yield Workload(f"mat_mul, {len(a)} square", "mat_mul", [a, b], {}, ["out"], lambda: [a @ b])


def agrees(contender: Contender, expected: Sequence[Array]) -> bool:
    """False where there is no such kernel. A wrong answer stops the benchmark."""
    try:
        arrays = contender()
    except Unsupported:
        return False
    for got, wanted in zip(arrays, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5 * float(np.max(wanted)))
    return True


def median_seconds(contenders: dict[str, Contender], repeats: int) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, contender in contenders.items():
            time.sleep(0.15)  # the last contender's thread pool may still be spinning
            start = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=4096, help="the side of the square tensors")
    parser.add_argument("--repeats", type=int, default=15)
    arguments = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    backends = {
        "native": NativeBackend(guards="off"),
        "1 thread": NativeBackend(guards="off", threads="1"),
        "portable": NativeBackend(guards="off", isa="portable"),
        "ort": OrtBackend(optimize="all"),
    }
    print(f"{arguments.size}x{arguments.size} float32, {os.cpu_count()} cores, {backends['native'].describe().device}")
    print("Speed as a multiple of NumPy's.\n")
    print(f"{'':22}{'NumPy ms':>10}" + "".join(f"{name:>10}" for name in backends))
    for work in workloads(arguments.size):
        expected = work.in_numpy()
        outputs = [OutputInfo(name, out.dtype, out.shape) for name, out in zip(work.outputs, expected, strict=True)]
        call = Call(work.op, work.inputs, work.attrs, np.dtype(np.float32), outputs)
        contenders: dict[str, Contender] = {name: partial(backend.forward, call) for name, backend in backends.items()}
        contenders = {name: contender for name, contender in contenders.items() if agrees(contender, expected)}
        seconds = median_seconds({"numpy": work.in_numpy, **contenders}, arguments.repeats)
        ratios = [f"{seconds['numpy'] / seconds[name]:.1f}" if name in seconds else "none" for name in backends]
        print(f"{work.title:22}{seconds['numpy'] * 1e3:10.1f}" + "".join(f"{ratio:>10}" for ratio in ratios))


if __name__ == "__main__":
    main()
