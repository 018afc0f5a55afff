"""Runs correct kernels under many seeds and counts their failures. Exits 1 if there is one.

    python benchmarks/false_alarms.py --seeds 3

The kernels are the backends given with `-b`. By default they are the three bundled ones and, on their own operators,
the styles of tests/support/other_rounding.py and tests/support/tiled.
Further arguments, such as `--in-process`, go to `opconform run`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path.append(str(TESTS))

from support.other_rounding import OPERATORS, VARIANTS  # noqa: E402
from support.tiled import REALLY_WRONG, STYLES  # noqa: E402

FAILING = ("fail", "error", "crash", "timeout")


def results_of(seed: int, backends: list[str], selection: list[str]) -> list[dict]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "opconform", "run", "--seed", str(seed), "--out", out, "--skip-tag", "large"]
        done = subprocess.run(
            [*command, *(f"--backend={it}" for it in backends), *selection], capture_output=True, text=True
        )
        if done.returncode not in (0, 1, 5):
            sys.exit(done.stdout + done.stderr)
        return json.loads((Path(out) / "report.json").read_text(encoding="utf-8"))["results"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--op", action="append")
    parser.add_argument("-b", "--backend", action="append")
    options, further = parser.parse_known_args()
    styles = {f"{TESTS}/support/other_rounding.py:OtherRounding:{it}": OPERATORS for it in VARIANTS}
    styles |= {f"{TESTS}/support/tiled_backend.py:Tiled:variant={name}": [it.op] for name, it in STYLES.items()}
    runs = [(options.backend or ["numpy", "ort", "native"], [f"--op={op}" for op in options.op or ()])]
    for op in [] if options.backend else sorted({op for ops in styles.values() for op in ops}):
        if not options.op or op in options.op:
            runs.append(([label for label, ops in styles.items() if op in ops], [f"--op={op}"]))

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    nearest: dict[str, float] = defaultdict(float)
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        results = [it for backends, chosen in runs for it in results_of(seed, backends, chosen + further)]
        for result in results:
            name = "styles" if result["backend"] in styles else result["backend"]
            if (result["backend"].rpartition("=")[2], result["id"].partition("[")[0]) in REALLY_WRONG:
                continue
            counts[name]["alarms" if result["status"] in FAILING else result["status"]] += 1
            if result["status"] == "pass":
                nearest[name] = max(nearest[name], result.get("worst_ratio", 0.0))
            elif result["status"] in FAILING:
                print(f"seed {seed}: {result['id']} on {name}: {result['message']}", flush=True)
        print(f"seed {seed} done", file=sys.stderr, flush=True)

    print(f"| kernels | passed over {options.seeds} seeds | worst error over allowance | false alarms |")
    print("|---|---|---|---|")
    for name, count in counts.items():
        print(f"| {name} | {count['pass']:,} | {nearest[name]:.3f} | {count['alarms']} |")
    return int(any(count["alarms"] for count in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
