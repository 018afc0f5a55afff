"""Many small output checks, beside the same cases as parametrised tests."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import Row, best_in_turns, faster, python, run

COUNT = 5000
SHAPES = [[rows, columns] for rows in range(1, 11) for columns in range(1, 11)]
# An elementwise operator and one that is not: the attributes, the number of inputs, and the kernel in NumPy.
OPERATORS = {
    "huber_loss": (
        "{delta: 0.5}",
        2,
        """
def kernel(x, y):
    residual = y - x
    size = np.abs(residual)
    return np.where(size <= 0.5, 0.5 * residual * residual, 0.5 * (size - 0.25)), residual
""",
    ),
    "norm": (
        "{axis: 1}",
        1,
        """
def kernel(x):
    length = np.sqrt(np.sum(x * x, 1, keepdims=True) + 1e-10)
    return x / length, length
""",
    ),
}
SPEC = """op: {op}
dtype: float32
attrs: {attrs}
grad: false
cases:
  - {{name: small-{copy}, shapes: {shapes}}}
"""
TESTS = """
import numpy as np
import pytest
{kernel}
@pytest.mark.parametrize("shape", {shapes})
@pytest.mark.parametrize("seed", range({copies}))
def test_kernel(seed, shape):
    inputs = np.random.default_rng(seed).uniform(-2, 2, ({inputs}, *shape)).astype(np.float32)
    for got, expected in zip(kernel(*inputs), kernel(*inputs.astype(float))):
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-6)
"""


def write_spec(folder: Path, count: int, op: str = "huber_loss") -> Path:
    path, copies = folder / f"small-{count}.yaml", range(count // len(SHAPES))
    path.write_text("---\n".join(SPEC.format(op=op, attrs=OPERATORS[op][0], copy=it, shapes=SHAPES) for it in copies))
    return path


def rows(folder: Path) -> Iterator[Row]:
    for op, (_, inputs, kernel) in OPERATORS.items():
        tests = TESTS.format(kernel=kernel, inputs=inputs, shapes=SHAPES, copies=COUNT // len(SHAPES))
        (folder / f"test_{op}.py").write_text(tests)
        # Without the plugins that happen to be installed, which would only slow it.
        options = ("-q", "--disable-plugin-autoload", "--junitxml=junit.xml")
        ours, theirs = best_in_turns(
            partial(run, folder, write_spec(folder, COUNT, op), "-b", "numpy", "-j", 1, one_core=True),
            partial(python, folder, "-m", "pytest", f"test_{op}.py", *options, one_core=True),
        )
        yield faster(f"{COUNT:,} small output checks of {op}, one core", ours.seconds, "pytest", theirs.seconds, 2)
