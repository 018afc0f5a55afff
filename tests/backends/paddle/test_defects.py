"""The shipped suite's generated cases find Paddle's real defects, and the known failures excuse them."""

import pytest

from opconform.checks import run_case
from opconform.spec.load import shipped_suite
from opconform_paddle import PaddleBackend
from support.in_process import Local, results_of, shipped_cases

pytestmark = pytest.mark.framework


@pytest.fixture
def release_3_3_1(paddle):
    if paddle.__version__ != "3.3.1":
        pytest.skip("these are defects of Paddle 3.3.1")


def test_the_rows_cover_all_but_a_few_operators():
    without_a_row = {spec.stem for spec in shipped_suite().rglob("*.yaml")} ^ set(PaddleBackend().rows)
    assert without_a_row == {"dequantize_linear", "quantize_linear", "reverse_sequence", "tensor_scatter"}


@pytest.mark.parametrize("op", ["huber_loss", "norm"])
def test_its_own_kernels_give_both_outputs_and_a_gradient(op):
    results = results_of(PaddleBackend(), op, shape=(3, 5), grad=True)
    assert [(result.check, result.status) for result in results] == [("output", "pass"), ("gradient", "pass")]


@pytest.mark.parametrize(
    ("op", "dtype", "draft", "check"),
    [
        ("log_softmax", "float32", "big", "output"),
        ("reduce_log_sum_exp", "float32", "inf", "output"),
        ("log_cum_sum_exp", "float32", "nan", "output"),
        ("shrink", "float32", "inf", "output"),
        ("sqrt", "float32", "inf", "output"),
        ("reduce_prod", "float32", "zero-factor", "gradient"),
        ("celu", "float32", "big", "gradient"),
        ("constant_of_shape", "int64", "value", "output"),
        ("truncated_gaussian_random", "float32", "law", "distribution"),
        ("layer_normalization", "float32", "scales", "gradient"),
    ],
)
def test_a_generated_case_finds_the_defect(release_3_3_1, op, dtype, draft, check):
    paddle = [Local(PaddleBackend())]
    cases = [
        case for case in shipped_cases(op) if case.generated and (case.name, case.dtype) == (f"edge.{draft}", dtype)
    ]
    assert any((it.check, it.status) == (check, "fail") for case in cases for it in run_case(case, 0, paddle))


def test_a_defect_fails_the_run_only_without_the_known_failures(release_3_3_1, opconform):
    (spec,) = shipped_suite().rglob("celu.yaml")
    command = ("run", spec, "-b", "paddle", "-j", "1", "-k", "edge.saturation[float32")
    excused = opconform(*command)
    assert (excused.code, [it["check"] for it in excused.results(status="xfail")]) == (0, ["gradient"])
    assert opconform(*command, "--no-known").code == 1
