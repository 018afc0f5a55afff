"""Each check, through the real command, on a backend that is wrong in one known place."""

import pytest

BACKEND = """
import numpy as np
from opconform_numpy import NumpyBackend

class Wrong(NumpyBackend):
    def forward(self, call):
        if call.op == "has_nan":
            return [np.bool_(False)]
        outputs = [np.array(it) for it in super().forward(call)]
        if call.op == "huber_loss":
            outputs[1][2, 3] *= 1.001
        elif call.op == "truncated_gaussian_random":
            outputs[0][77] = 2.5
        elif call.op == "isnan":
            call.inputs[0][1, 2] = 0
        elif call.op == "concat":
            return self.__dict__.setdefault("first", outputs)
        return outputs

    def backward(self, call, cotangents, wrt):
        gradients = super().backward(call, cotangents, wrt)
        if call.op == "norm":
            gradients[0][3, 1] += 0.01
        return gradients
"""
SPEC = """
{op: huber_loss, cases: [{name: c, shape: [4, 5]}]}
---
{op: norm, cases: [{name: c, shape: [4, 5]}]}
---
{op: truncated_gaussian_random, cases: [{name: c, attrs: {shape: [100], seed: 3}}]}
---
{op: has_nan, cases: [{name: c, inputs: {x: {python: [1]}}, raises: TypeError}]}
---
{op: isnan, cases: [{name: c, shape: [4, 5]}]}
---
{op: concat, cases: [{name: c, shape: [4, 5], attrs: {axis: 0}, grad: false}]}
"""


@pytest.fixture(scope="module")
def run(opconform_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wrong")
    (folder / "wrong.py").write_text(BACKEND)
    (folder / "spec.yaml").write_text(SPEC)
    return opconform_in(folder, "run", "spec.yaml", "-b", "wrong.py:Wrong", "-b", "numpy")


def test_the_run_fails_for_the_wrong_backend_alone(run):
    assert run.code == 1
    assert {it["status"] for it in run.results(backend="numpy")} == {"pass"}
    assert len(run.results(status="fail")) == 6


@pytest.mark.parametrize(
    ("op", "check", "kind", "tensor", "index"),
    [
        ("huber_loss", "output", "values", "residual", [2, 3]),
        ("norm", "gradient", "values", "x", [3, 1]),
        ("truncated_gaussian_random", "distribution", "distribution", "out", [77]),
        ("isnan", "output", "mutation", "x", [1, 2]),
    ],
)
def test_the_wrong_element_is_named(run, op, check, kind, tensor, index):
    (result,) = run.results(op=op, status="fail")
    evidence = result["evidence"]
    assert (result["check"], evidence["kind"], evidence["tensor"], evidence["wrong"]) == (check, kind, tensor, 1)
    assert evidence["worst"][0]["index"] == index
    assert str(index) in result["message"]
    assert str(index) in run.stdout


def test_accepting_invalid_input_fails(run):
    (result,) = run.results(op="has_nan", status="fail")
    assert (result["check"], result["message"]) == ("rejection", "accepted invalid input; expected TypeError")


def test_an_answer_left_over_from_an_earlier_call_fails(run):
    (result,) = run.results(op="concat", status="fail")
    assert result["evidence"]["kind"] == "history"


def test_a_pass_states_its_method_and_its_worst_error(run):
    results = run.results(op="norm", backend="numpy")
    assert {result["check"] for result in results} == {"output", "gradient"}
    for result in results:
        assert result["method"]
        assert 0 < result["worst_ratio"] < 1
