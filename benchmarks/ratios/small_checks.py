"""Many small output checks, beside the same cases as parametrised tests."""

from collections.abc import Iterator
from pathlib import Path

from measure import Row, best_in_turns, faster, python, run

COUNT = 5000
SPEC = """op: huber_loss
dtype: float32
attrs: {{delta: 0.5}}
grad: false
cases:
  - {{name: small-{copy}, shapes: {shapes}}}
"""
TESTS = """
import numpy as np
import pytest

def huber(x, y, delta):
    residual = y - x
    size = np.abs(residual)
    return np.where(size <= delta, 0.5 * residual * residual, delta * (size - 0.5 * delta)), residual

@pytest.mark.parametrize("shape", {shapes})
@pytest.mark.parametrize("seed", range({copies}))
def test_huber(seed, shape):
    x, y = np.random.default_rng(seed).uniform(-2, 2, (2, *shape)).astype(np.float32)
    for got, expected in zip(huber(x, y, 0.5), huber(x.astype(float), y.astype(float), 0.5)):
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-6)
"""
SHAPES = [[rows, columns] for rows in range(1, 11) for columns in range(1, 11)]


def write_spec(folder: Path, count: int) -> Path:
    path = folder / f"small-{count}.yaml"
    path.write_text("---\n".join(SPEC.format(copy=copy, shapes=SHAPES) for copy in range(count // len(SHAPES))))
    return path


def rows(folder: Path) -> Iterator[Row]:
    (folder / "test_huber.py").write_text(TESTS.format(shapes=SHAPES, copies=COUNT // len(SHAPES)))
    spec = write_spec(folder, COUNT)
    ours, theirs = best_in_turns(
        lambda: run(folder, spec, "-b", "numpy", "-j", 1, one_core=True),
        # Without the plugins that happen to be installed, which would only slow it.
        lambda: python(folder, "-m", "pytest", "-q", "--disable-plugin-autoload", "--junitxml=j.xml", one_core=True),
    )
    yield faster(f"{COUNT:,} small output checks, one core", ours.seconds, "pytest", theirs.seconds, 2)
