"""Comparing one large array, beside NumPy's own assertion."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from measure import MIB, Cost, Row, faster

from opconform.compare.arrays import judge
from opconform.expected.expectation import Expectation, Expected

SHAPE = (128, 1024, 14, 14)


def cost_of(work: Callable[[], object]) -> Cost:
    def timed() -> float:
        start = time.perf_counter()
        with suppress(AssertionError):
            work()
        return time.perf_counter() - start

    seconds = min(timed() for _ in range(3))
    tracemalloc.start()
    timed()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return Cost(seconds, peak)


def rows(folder: Path) -> Iterator[Row]:
    expected = np.random.default_rng(0).uniform(1, 2, SHAPE)
    got, rounded = expected.astype(np.float32), expected.astype(np.float32)
    expectation = Expectation("out", "float32", expected, expected * 1e-6)
    for work in ("comparing 25.7M float32 elements", "the same, with one wrong"):
        ours = cost_of(lambda: judge([got], Expected([expectation], ""), "output"))
        theirs = cost_of(lambda: np.testing.assert_allclose(got, rounded, rtol=1e-6))
        yield faster(work, ours.seconds, "assert_allclose", theirs.seconds, 3)
        extra, other = f"{ours.memory / MIB:.0f} MiB", f"assert_allclose: {theirs.memory / MIB:.0f} MiB"
        yield Row("… its extra memory", extra, other, "", "64 MiB", ours.memory <= 64 * MIB)
        got[77, 5, 3, 2] = 0
