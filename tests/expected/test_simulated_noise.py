"""A reference that cannot be traced is judged sharply at a real size too."""

import pytest

PLUGIN = """
import numpy as np
from opconform import operator

@operator()
def opaque_attention(q, k):
    q, k = np.asarray(q), np.asarray(k)
    powers = np.exp(q @ k.T / 8)
    return powers / powers.sum(1, keepdims=True) @ k
"""
BACKEND = """
import numpy as np

class Kernels:
    def __init__(self, gain="0", eager=""):
        self.factor, self.eager = 1 + float(gain), eager

    def weights(self, call):
        step = lambda x: x.astype(call.dtype).astype(np.float32) if self.eager else x
        q, k = (x.astype(np.float32) for x in call.inputs)
        scores = step(q @ k.T) / 8
        powers = np.exp(scores - scores.max(1, keepdims=True))
        return q, k, step(powers / powers.sum(1, keepdims=True)), step

    def forward(self, call):
        _, k, p, _ = self.weights(call)
        return [(p @ k * self.factor).astype(call.dtype)]

    def backward(self, call, cotangents, wrt):
        (q, k, p, step), g = self.weights(call), cotangents[0].astype(np.float32)
        dp = step(g @ k.T)
        ds = step(p * (dp - (dp * p).sum(1, keepdims=True))) / 8
        return [((ds @ k, ds.T @ q + p.T @ g)[place] * self.factor).astype(call.dtype) for place in wrt]
"""
SPEC = """
op: opaque_attention
dtypes: [bfloat16, float32]
cases:
  - name: long
    inputs:
      q: {shape: [32, 64], normal: [0, 1]}
      k: {shape: [1024, 64], normal: [0, 1]}
"""
STATUSES = {"gain=0": "pass", "eager=1": "pass", "gain=0.02": "fail", "gain=-1": "fail"}


@pytest.fixture(scope="module")
def run(opconform_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("opaque")
    for name, text in {"plugin.py": PLUGIN, "kernels.py": BACKEND, "spec.yaml": SPEC}.items():
        (folder / name).write_text(text)
    backends = [f"--backend=kernels.py:Kernels:{option}" for option in STATUSES]
    return opconform_in(folder, "run", "spec.yaml", "--plugin", "plugin.py", *backends)


@pytest.mark.parametrize("option", STATUSES)
def test_right_kernels_pass_and_a_gain_of_two_percent_fails(run, option):
    results = run.results(backend=f"kernels.py:Kernels:{option}")
    assert [(it["check"], it["status"]) for it in results] == [
        (check, STATUSES[option]) for check in ("output", "gradient") * 2
    ], [(it["message"], it.get("sensitivity")) for it in results]
    assert results[0]["method"].startswith("simulated noise")
