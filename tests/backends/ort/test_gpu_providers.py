"""Real GPU providers. `.ci/webgpu` installs what these need and runs them."""

import itertools
import os
from importlib import util
from pathlib import Path

import pytest

pytestmark = pytest.mark.provider

WEBGPU = "ort:provider=webgpu"
SPEC = """
op: norm
shape: [3, 4]
cases:
  - {name: rows, dtypes: [bfloat16, float32, float64]}
  - {name: bad-axis, dtype: float32, attrs: {axis: 2}, raises: ValueError}
---
op: has_nan
cases:
  - {name: no-kernel-at-an-older-opset, dtype: bfloat16, shape: [3]}
"""
ZEROING = """
import numpy as np
import opconform_ort.backend

class Zeroing(opconform_ort.backend.OrtBackend):
    def forward(self, call):
        return [np.zeros_like(output) for output in super().forward(call)]
"""


@pytest.fixture
def run(opconform, tmp_path):
    (tmp_path / "spec.yaml").write_text(SPEC)
    return lambda *arguments, **env: opconform("run", "spec.yaml", "-j", 1, *arguments, env=env)


@pytest.fixture
def plugin():
    if not util.find_spec("onnxruntime_ep_webgpu") or "lvp_icd" not in os.environ.get("VK_ICD_FILENAMES", ""):
        pytest.skip("needs onnxruntime-ep-webgpu and lavapipe, which .ci/webgpu sets up")
    import onnxruntime_ep_webgpu

    return onnxruntime_ep_webgpu.get_library_path()


@pytest.fixture
def gpu_build():
    if "OPCONFORM_GPU_BUILD" not in os.environ:
        pytest.skip("needs onnxruntime-gpu in the folder OPCONFORM_GPU_BUILD, which .ci/webgpu sets up")
    if Path("/proc/driver/nvidia").exists():
        pytest.skip("needs a machine without an NVIDIA driver")
    return Path(os.environ["OPCONFORM_GPU_BUILD"])


def said(done):
    return " ".join(done.output.split())


def test_providers_run_side_by_side_and_get_credit_only_for_their_own_nodes(run, plugin):
    by_path = f"ort:library={plugin}"
    done = run("-b", "ort", "-b", WEBGPU, "-b", by_path)
    assert done.code == 0, done.output
    assert {result["status"] for result in done.results(backend="ort")} == {"pass"}
    for backend in (WEBGPU, by_path):
        single = {(result["check"], result["status"]) for result in done.results(backend=backend, dtype="float32")}
        assert single == {("output", "pass"), ("gradient", "pass"), ("rejection", "pass")}
        for dtype in ("bfloat16", "float64"):
            assert {result["status"] for result in done.results(backend=backend, dtype=dtype)} == {"unsupported"}
    cpu, *devices = done.report["backends"].values()
    assert not cpu["software_device"]
    for described in devices:
        assert described["device"].startswith("WebGpuExecutionProvider on llvmpipe")
        assert described["software_device"]


@pytest.mark.parametrize(
    ("options", "env", "cause"),
    [
        ("", {"VK_ICD_FILENAMES": "absent.json", "VK_DRIVER_FILES": "absent.json"}, "VK_ICD_FILENAMES"),
        (",powerPreference=most", {}, "Invalid power preference: most"),
        (",device_id=9", {}, "has no device 9"),
    ],
    ids=["no driver", "an option that is passed on", "no such device"],
)
def test_a_provider_that_cannot_start_is_exit_3(run, plugin, options, env, cause):
    done = run("-b", WEBGPU + options, **env)
    assert done.code == 3
    assert cause in said(done)


@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_the_gpu_build_without_a_driver_is_exit_3(run, gpu_build, provider):
    done = run("-b", f"ort:provider={provider}", PYTHONPATH=str(gpu_build))
    assert done.code == 3
    assert "cannot open shared object file" in said(done)
    assert "Install an NVIDIA driver" in said(done)


def test_the_gpu_build_alone_runs_on_the_cpu_but_not_beside_the_default_build(run, gpu_build, tmp_path):
    assert run("-b", "ort", PYTHONPATH=str(gpu_build)).code == 0
    # What pip leaves when it installs both: one package and two records.
    site = tmp_path / "site"
    site.mkdir()
    default = Path(util.find_spec("onnxruntime").origin).parent.parent
    for path in (*gpu_build.glob("onnxruntime*"), *default.glob("onnxruntime-*.dist-info")):
        (site / path.name).symlink_to(path)
    done = run("-b", "ort", PYTHONPATH=str(site))
    assert done.code == 3
    assert "pip uninstall -y onnxruntime onnxruntime-gpu && pip install onnxruntime-gpu" in said(done)


def test_the_shipped_suite_finds_the_float16_overflow_in_reduce_l2(opconform, plugin):
    selection = ("--op", "reduce_l2", "--dtype", "float16", "--dtype", "float32", "-k", "edge.big")
    done = opconform("run", *selection, "-b", WEBGPU, "--no-known", "-j", 1)
    assert done.code == 1, done.output
    assert {result["status"] for result in done.results(check="output", dtype="float32")} == {"pass"}
    (overflow,) = done.results(check="output", dtype="float16")
    assert overflow["status"] == "fail"
    worst = overflow["evidence"]["worst"][0]
    assert worst["got"] == "Infinity"
    assert 256 <= worst["expected"] <= 65504


def test_an_attribute_that_a_kernel_refuses_is_no_device_error(opconform, plugin):
    done = opconform("run", "--op", "resize", "-k", "antialias-ignored", "-b", WEBGPU, "--no-known", "-j", 1)
    (refusal,) = done.results(check="output")
    assert refusal["message"].startswith("ValueError")
    assert "anti-aliasing" in refusal["message"]


def test_known_losses_of_accuracy_do_not_excuse_a_wrong_kernel(opconform, plugin, tmp_path):
    (tmp_path / "zeroing.py").write_text(ZEROING)
    functions = (
        "acos",
        "acosh",
        "asin",
        "asinh",
        "atan",
        "atanh",
        "cosh",
        "erf",
        "exp",
        "expm1",
        "log",
        "log1p",
        "sinh",
    )
    sums = ("average_pool", "cum_sum", "global_average_pool", "reduce_l1", "reduce_mean", "reduce_sum")
    ops, dtypes = (*functions, *sums, "tanh", "layer_normalization"), ("float16", "float32")
    selection = [*(f"--op={op}" for op in ops), *(f"--dtype={dtype}" for dtype in dtypes), "-k", "edge.nan["]
    done = opconform("run", *selection, "-b", "zeroing.py:Zeroing:provider=webgpu", "-j", 1)
    results = done.results(check="output")
    assert {(result["op"], result["dtype"]) for result in results} == set(itertools.product(ops, dtypes))
    assert {result["status"] for result in results} == {"fail"}
