"""Times `opconform repro` on a tail bug in a 2048x2048 case, against one run of that case.

python benchmarks/shrinking.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPEC = "op: relu\ncases: [{name: big, dtype: float32, shape: [2048, 2048], grad: false}]\n"
KERNELS = """\
import numpy as np


class LosesTheTail:
    def forward(self, call):
        out = np.maximum(call.inputs[0], 0)
        if out.ndim and out.shape[-1] > 16:
            out[..., -1] = 0
        return [out]
"""


def timed(folder: str, *arguments: str, expected_code: int) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "opconform", *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode != expected_code:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start, done.stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "big.yaml").write_text(SPEC)
        Path(folder, "kernels.py").write_text(KERNELS)
        run, _ = timed(folder, "run", "big.yaml", "-b", "kernels.py:LosesTheTail", "-j", "1", expected_code=1)
        repro, printed = timed(folder, "repro", "reports", "big", expected_code=0)
    print(printed)
    print(f"run {run:.1f} s, repro {repro:.1f} s: {repro / run:.1f} times one run")


if __name__ == "__main__":
    main()
