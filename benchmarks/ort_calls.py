"""What the `ort` backend costs, as ratios of CPU time in one run: python benchmarks/ort_calls.py"""

import itertools
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from opconform import Call, OutputInfo
from opconform_ort import OrtBackend

FLOAT32 = np.dtype(np.float32)
DRAWS = 2**20


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats


def main() -> None:
    backend = OrtBackend()
    x = np.ones((4, 5), FLOAT32)

    def run(op: str, *inputs: object, **attrs: object) -> object:
        return backend.forward(Call(op, inputs, attrs, FLOAT32, [OutputInfo("out", FLOAT32, None)]))

    slopes = itertools.count()
    kept = cpu_seconds(lambda: run("leaky_relu", x, alpha=0.5), 2000)
    fresh = cpu_seconds(lambda: run("leaky_relu", x, alpha=next(slopes)), 500)
    print(f"small call: {kept * 1e3:.2f} ms with a kept session, and {fresh / kept:.1f} times that with a new one")

    for mean in (0.0, 10.0):
        attrs = {"shape": [DRAWS], "mean": mean, "std": 1.0, "a": -2.0, "b": 2.0, "seed": 1}
        law = stats.truncnorm(-2 - mean, 2 - mean, mean)
        ours = cpu_seconds(partial(run, "truncated_gaussian_random", **attrs), 3)
        theirs = cpu_seconds(partial(law.rvs, DRAWS), 1)
        print(f"2**20 truncated normal draws, mean {mean:g}: {ours:.2f} s, {ours / theirs:.2f} times SciPy's")


if __name__ == "__main__":
    main()
