"""The shipped suite's generated cases find PyTorch's real defects."""

import subprocess
import sys

import pytest

from opconform.checks import run_case
from opconform.spec.load import shipped_suite
from opconform_frameworks.table import Row
from opconform_torch import TorchBackend
from support.in_process import Local, results_of, shipped_cases

pytestmark = pytest.mark.framework


@pytest.fixture
def release_2_13(torch):
    if not torch.__version__.startswith("2.13.") or not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        pytest.skip("these are defects of torch 2.13 with AVX")


def failing(backend, op, dtype, check):
    cases = [case for case in shipped_cases(op) if case.generated and case.dtype == dtype and case.elements < 2000]
    results = [result for case in cases for result in run_case(case, 0, [Local(backend)])]
    return {it.id.partition(".")[2].partition("[")[0] for it in results if (it.check, it.status) == (check, "fail")}


def test_each_of_over_a_hundred_rows_is_an_operator_of_the_suite():
    rows = set(TorchBackend().rows)
    assert len(rows) > 100
    assert rows <= {spec.stem for spec in shipped_suite().rglob("*.yaml")}


@pytest.mark.parametrize(
    ("op", "dtype", "check", "draft"),
    [
        ("mod", "float32", "output", "any-size"),
        ("group_normalization", "float32", "output", "cancel-channels_last"),
        ("atan2", "float16", "gradient", "both-large"),
        ("instance_normalization", "float16", "output", "narrow-spread"),
    ],
)
def test_a_real_defect_is_found(release_2_13, op, dtype, check, draft):
    assert draft in failing(TorchBackend(), op, dtype, check)


@pytest.mark.parametrize(
    ("op", "start", "checks"),
    [
        ("attention", "few-keys-4-nan-q[float32,", {"output"}),
        ("attention", "scale-causal[float32,", {"output", "gradient"}),
        ("resize", "nearly-whole[float32,1x1x1x2,scales=(1,1,1,2.25),mode=nearest,", {"output", "gradient"}),
        ("resize", "nearly-whole[float32,1x2x2,scales=(1,1,2.25),mode=nearest,", {"gradient"}),
    ],
)
def test_a_defect_fails_only_the_checks_that_it_touches(release_2_13, op, start, checks):
    cases = [case for case in shipped_cases(op) if case.id.startswith(f"{op}/edge.{start}")]
    results = [result for case in cases for result in run_case(case, 0, [Local(TorchBackend())])]
    assert {it.check for it in results if it.status == "fail"} == checks


@pytest.mark.parametrize(
    ("op", "name"), [("scatter_nd", "mul-narrow-by-6x1"), ("einsum", "sum-then-product"), ("lrn", "volume-transposed")]
)
def test_a_valid_input_that_it_refuses_is_found(release_2_13, op, name):
    cases = [case for case in shipped_cases(op) if case.name == f"edge.{name}"]
    assert {it.status for case in cases for it in run_case(case, 0, [Local(TorchBackend())])} >= {"error"}


def test_hard_sigmoid_runs_with_a_sixth_that_was_rounded_to_float32():
    results = results_of(TorchBackend(), "hard_sigmoid", shape=(515,), attrs={"alpha": 1 / 6})
    assert {it.status for it in results} == {"pass"}


def test_the_rounding_in_a_gradient_far_past_the_border_is_no_fault():
    cases = [case for case in shipped_cases("grid_sample") if case.name == "edge.outside"]
    assert {it.status for case in cases for it in run_case(case, 0, [Local(TorchBackend())])} == {"pass"}


def test_gelu_that_loses_infinity_or_overflows_is_found(torch):
    """oneDNN has these faults only on some processors, so they are planted."""
    backend = TorchBackend()

    def gelu(x, *, approximate):
        y = torch.nn.functional.gelu(x, approximate=approximate)
        return torch.where(x.isposinf(), torch.nan, y * 2 / 2)

    backend.rows = {"gelu": Row(gelu, keywords=("approximate",))}
    assert {"inf", "largest"} <= failing(backend, "gelu", "float32", "output")


def test_a_defect_is_excused_and_its_reproducer_needs_only_torch(release_2_13, opconform, tmp_path):
    case = "group_normalization/edge.cancel-channels_last[float32"
    (spec,) = shipped_suite().rglob("group_normalization.yaml")
    excused = opconform("run", spec, "-b", "torch", "-k", case)
    assert excused.code == 0
    (known,) = excused.results(status="xfail", check="output")

    assert opconform("repro", "reports", known["id"], "--check", "output", "--out", "bug").code == 0
    (script,) = (tmp_path / "bug").rglob("*.py")
    assert "functional.group_norm(" in script.read_text()
    alone = "import runpy, sys; sys.modules['opconform'] = None; runpy.run_path(sys.argv.pop(), run_name='__main__')"
    shown = subprocess.run([sys.executable, "-c", alone, script], capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (1, "")
