"""How a run scales with workers, cases and elements."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import MIB, Cost, Row, faster, run

_MOST_GROWTH = 11


def worker_rows(folder: Path) -> Iterator[Row]:
    two, one = (run(folder, "-j", jobs) for jobs in (2, 1))
    yield faster("the shipped suite, 2 workers", two.seconds, "1 worker", one.seconds, 1.7)

    # Cores that share their units or their memory bus give no program twice the speed.
    def eighth(out: str) -> float:
        return run(folder, "-j", 1, "--shard", "1/8", "--skip-tag", "large", "--out", out).seconds

    alone = eighth("alone")
    with ThreadPoolExecutor() as pool:
        together = max(pool.map(eighth, ("first", "second")))
    work, gain = "… what the second core can give: two separate runs at once", 2 * alone / together
    yield Row(work, f"{together:.3g} s", f"one alone: {alone:.3g} s", f"{gain:.2f}× the speed", "", None)


def growth_rows(folder: Path) -> Iterator[Row]:
    def cost(spec: Path) -> Cost:
        return run(folder, spec, "-b", "numpy", "-j", 1, watch_memory=True)

    def small_cases(count: int) -> Path:
        path, shapes = folder / f"small-{count}.yaml", [[m, n] for m in range(1, 11) for n in range(1, 11)]
        cases = ", ".join(f"{{name: small-{copy}, shapes: {shapes}}}" for copy in range(count // len(shapes)))
        path.write_text(f"{{op: huber_loss, dtype: float32, grad: false, cases: [{cases}]}}")
        return path

    def norm_of(rows: int) -> Path:
        path = folder / f"norm-{rows}.yaml"
        path.write_text(f"{{op: norm, cases: [{{name: large, shape: [{rows}, 2048]}}]}}")
        return path

    for work, usual, tenfold in (
        ("20,000 cases", cost(small_cases(2000)), cost(small_cases(20_000))),
        ("21M elements", cost(norm_of(1024)), cost(norm_of(10_240))),
    ):
        time, memory = tenfold.seconds / usual.seconds, tenfold.memory / usual.memory
        ours, tenth = (f"{it.seconds:.3g} s, {it.memory / MIB:.0f} MiB" for it in (tenfold, usual))
        ratio = f"{time:.1f}× the time, {memory:.1f}× the memory"
        yield Row(work, ours, f"a tenth: {tenth}", ratio, f"{_MOST_GROWTH}×", max(time, memory) <= _MOST_GROWTH)
