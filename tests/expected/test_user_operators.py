"""A user's operator gets sound allowances from its reference alone, whether or not that can be traced."""

import pytest

PLUGIN = """
import numpy as np
from opconform import operator

@operator()
def standardise(x, *, epsilon=1e-3):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + epsilon)

@operator()
def opaque_standardise(x, *, epsilon=1e-3):
    return standardise(np.asarray(x), epsilon=epsilon)

@operator()
def versine(x):
    return 1 - np.cos(np.asarray(x))

@operator()
def through_a_view(x):
    doubled = x.copy()
    row = doubled[0]
    row *= 2
    return doubled
"""
BACKEND = """
import numpy as np

class Kernels:
    def __init__(self, factor="1"):
        self.factor = float(factor)

    def forward(self, call):
        return [(self.both(call, 1)[0] * self.factor).astype(call.dtype)]

    def backward(self, call, cotangents, wrt):
        return [(self.both(call, cotangents[0])[1] * self.factor).astype(call.dtype)]

    def both(self, call, g):
        x = call.inputs[0].astype(np.promote_types(call.dtype, np.float32))
        if call.op == "versine":
            return 1 - np.cos(x), g * np.sin(x)
        if call.op == "through_a_view":
            scale = np.where(np.arange(len(x)) == 0, 2, 1)[:, None]
            return x * scale, g * scale
        mean = lambda a: np.cumsum(a[..., ::-1], -1)[..., -1:] * x.dtype.type(1 / x.shape[-1])
        centred = x - mean(x)
        inverse = 1 / np.sqrt(mean(centred * centred) + call.attrs["epsilon"])
        out, g = centred * inverse, g + np.zeros_like(x)
        return out, (g - mean(g) - out * mean(g * out)) * inverse
"""
CASES = """
dtypes: [float16, float32, float64]
cases:
  - {name: ordinary, shapes: [[4, 16], [3, 3000]]}
  - {name: offset, shape: [4, 16], inputs: {x: {normal: [100, 1]}}}
  - {name: far-offset, dtype: float64, shape: [4, 16], inputs: {x: {normal: [1e8, 1]}}}
  - {name: small, shape: [4, 16], inputs: {x: {normal: [0, 0.01]}}}
"""
OPERATORS = ("standardise", "opaque_standardise", "versine", "through_a_view")
RIGHT, WRONG = "kernels.py:Kernels", "kernels.py:Kernels:factor=1.002"


@pytest.fixture(scope="module")
def run(opconform_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    (folder / "plugin.py").write_text(PLUGIN)
    (folder / "kernels.py").write_text(BACKEND)
    (folder / "spec.yaml").write_text("---\n".join(f"op: {op}{CASES}" for op in OPERATORS))
    return opconform_in(folder, "run", "spec.yaml", "--plugin", "plugin.py", "-b", RIGHT, "-b", WRONG)


def test_correct_kernels_pass(run):
    others = [(it["id"], it["status"]) for it in run.results(backend=RIGHT) if it["status"] != "pass"]
    # In float16, a kernel that rounds cos(0.01) gets 1, and so zeros.
    assert others == [("versine/small[float16,4x16]", "skip")]


@pytest.mark.parametrize("op", OPERATORS)
def test_an_error_of_a_fifth_of_a_percent_fails(run, op):
    results = [it for it in run.results(backend=WRONG, op=op) if "ordinary" in it["id"] and it["dtype"] != "float16"]
    assert len(results) == 8
    assert [(it["id"], it["check"]) for it in results if it["status"] != "fail"] == []


@pytest.mark.parametrize(
    ("op", "output", "gradient"),
    [
        ("standardise", "rounding bound", "chain rule"),
        ("opaque_standardise", "simulated noise", "central differences"),
        ("through_a_view", "simulated noise", "central differences"),
    ],
)
def test_each_result_says_how_it_was_judged(run, op, output, gradient):
    results = run.results(backend=RIGHT, op=op)
    assert {result["check"] for result in results} == {"output", "gradient"}
    for result in results:
        assert result["method"].startswith(output if result["check"] == "output" else gradient)


@pytest.mark.parametrize(
    ("body", "cause"), [("np.tanh(x)", "it returned None"), ("return np.tan_h(x)", "plugin.py:5)")]
)
@pytest.mark.parametrize("cases", ["shape: 3", "sweep: all"])
def test_a_fault_in_a_reference_is_charged_to_it(opconform, tmp_path, body, cause, cases):
    plugin = f"import numpy as np\nfrom opconform import operator\n@operator()\ndef mine(x):\n    {body}\n"
    (tmp_path / "plugin.py").write_text(plugin)
    (tmp_path / "spec.yaml").write_text(f"op: mine\ncases: [{{name: a, {cases}}}]")
    run = opconform("check", "spec.yaml", "--plugin", "plugin.py")
    assert run.code == 2 and run.stderr.count("the reference fails on mine/a") == 1
    assert cause in run.stderr and "raises" not in run.stderr


def test_the_examples_pass(opconform, repository):
    examples = repository / "examples"
    own_operator = [examples / "my_operator.yaml", "--plugin", examples / "my_operator.py"]
    for arguments in (
        [*own_operator, "-b", f"{examples}/my_operator_kernels.py:Kernels"],
        [repository / "specs/loss/huber_loss.yaml", "--dtype", "float32", "-b", f"{examples}/my_kernels.py:MyKernels"],
    ):
        finished = opconform("run", *arguments)
        assert finished.code == 0, finished.output
        assert {"output", "gradient"} <= {it["check"] for it in finished.results(status="pass")}


ABSORBING_PLUGIN = """
import numpy as np
from opconform import operator

@operator()
def opaque_exp(x, *, less: float):
    return np.exp(np.asarray(x)) - less
"""
ABSORBING_BACKEND = """
import numpy as np

class Kernels:
    def forward(self, call):
        return [np.exp(call.inputs[0]) - call.attrs["less"]]

    def backward(self, call, cotangents, wrt):
        return [cotangents[0] * np.exp(call.inputs[0])]
"""
ABSORBING_CASES = """
op: opaque_exp
cases:
  - {shapes: [9, 3000], matrix: {less: [0, 1]}, inputs: {x: {magnitudes: [1e-20, 1e-14]}}}
"""


def test_a_step_that_the_reference_absorbs_is_not_taken_for_a_slope_of_zero(opconform_in, tmp_path):
    (tmp_path / "plugin.py").write_text(ABSORBING_PLUGIN)
    (tmp_path / "kernels.py").write_text(ABSORBING_BACKEND)
    (tmp_path / "spec.yaml").write_text(ABSORBING_CASES)
    finished = opconform_in(tmp_path, "run", "spec.yaml", "--plugin", "plugin.py", "-b", "kernels.py:Kernels")
    # Where the step is absorbed altogether, differences cannot tell the slope from zero, and say so.
    statuses = [it["status"] for it in finished.results(check="gradient")]
    assert len(statuses) == 4 and "pass" in statuses and set(statuses) <= {"pass", "skip"}
