"""Runs correct kernels under many seeds and counts their failures. Exits 1 if there is one.

    python benchmarks/false_alarms.py --seeds 100

The kernels are the three bundled backends and those of tests/support/other_rounding.py. Without `--op`, it takes the
operators that come from Paddle. Further arguments, such as `--in-process`, go to `opconform run`.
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

FROM_PADDLE = ("huber_loss", "concat", "norm", "truncated_gaussian_random")
FROM_PADDLE += ("has_inf", "has_nan", "all_finite", "isinf", "isnan", "isfinite")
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
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--op", action="append")
    options, further = parser.parse_known_args()
    names = {name: name for name in ("numpy", "ort", "native")}
    others = {f"{TESTS}/support/other_rounding.py:OtherRounding:{variant}": variant for variant in VARIANTS}
    ops = options.op or FROM_PADDLE
    runs = [
        (list(names | others), [f"--op={op}" for op in ops if op in OPERATORS]),
        (list(names), [f"--op={op}" for op in ops if op not in OPERATORS]),
    ]

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    nearest: dict[str, float] = defaultdict(float)
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        results = [it for backends, chosen in runs if chosen for it in results_of(seed, backends, chosen + further)]
        for result in results:
            name = (names | others)[result["backend"]]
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
