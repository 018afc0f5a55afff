"""The gradient of a large norm, beside JAX's checker. Both are whole processes, and ours checks the outputs too."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from measure import MIB, Row, best_in_turns, faster, python, run

SPEC = "{op: norm, cases: [{name: large, dtype: float64, shape: [128, 1024, 14, 14], attrs: {axis: 2}}]}"
WITH_JAX = """
import jax, jax.numpy as jnp, numpy as np
from jax.test_util import check_grads
jax.config.update("jax_enable_x64", True)
x = np.random.default_rng(0).uniform(-2, 2, (128, 1024, 14, 14))
norm = lambda x: x / jnp.sqrt(jnp.sum(x * x, 2, keepdims=True) + 1e-10)
check_grads(norm, (x,), order=1, modes=["rev"], atol=1e-3, rtol=1e-3)
"""


def rows(folder: Path) -> Iterator[Row]:
    work = "gradient of norm, 128×1024×14×14 float64, one core"
    if find_spec("jax") is None:
        yield Row(work, "not measured", "JAX is not installed", "", "2×", False)
        return
    (folder / "norm.yaml").write_text(SPEC)
    checkers = (
        partial(run, folder, "norm.yaml", "-b", "numpy", one_core=True),
        partial(python, folder, "-c", WITH_JAX, one_core=True),
    )
    ours, theirs = best_in_turns(*checkers)
    yield faster(work, ours.seconds, "check_grads", theirs.seconds, 2)
    # In runs of their own, since watching a process's pages slows it.
    ours, theirs = (checker(watch_memory=True) for checker in checkers)
    memory, other = f"{ours.memory / MIB:.0f} MiB", f"check_grads: {theirs.memory / MIB:.0f} MiB"
    yield Row(
        "… its peak memory", memory, other, f"{ours.memory / theirs.memory:.2f}×", "less", ours.memory < theirs.memory
    )
