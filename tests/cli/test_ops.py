import pytest
from click.testing import CliRunner

from opconform import operator
from opconform.cli import main
from opconform.ops.registry import all_operators

PLUGIN = '''
import numpy as np
from opconform import operator

@operator(family="elementwise", accuracy="exact", dtypes=["float32"], points=[0, 6], silent=lambda x: np.isnan(x))
def relu6(x):
    """x limited to [0, 6]."""
    return np.minimum(np.maximum(x, 0), 6)

@operator(family="along_axis", dtypes=["float32"])
def below_peak(x, *, axis: int = -1):
    return x - x.max(axis, keepdims=True)

@operator(family="broadcasting", dtypes=["float32"])
def squared_difference(a, b):
    return (a - b) ** 2
'''
KERNELS = """
import numpy as np

class Right:
    def forward(self, call):
        return [getattr(self, call.op)(*call.inputs, **call.attrs)]
    relu6 = staticmethod(lambda x: np.fmin(np.fmax(x, 0), 6))
    below_peak = staticmethod(lambda x, axis: x - x.max(axis, keepdims=True))
    squared_difference = staticmethod(lambda a, b: np.square(a - b))

class Wrong(Right):
    relu6 = staticmethod(lambda x: np.clip(x, 0, np.nextafter(np.float32(6), np.float32(7))))
    below_peak = staticmethod(lambda x, axis: x - x.max(-1, keepdims=True))
    squared_difference = staticmethod(lambda a, b: np.square(a - np.resize(b, np.broadcast(a, b).shape)))
"""
SWEEPS = {"relu6": "kinks, special", "below_peak": "axes, empty", "squared_difference": "broadcasts"}


def ops(*arguments):
    return CliRunner().invoke(main, ["ops", *arguments])


def test_the_list_has_a_line_for_each_operator():
    lines = ops().stdout.splitlines()
    assert [line.split()[0] for line in lines] == [it.name for it in all_operators()]
    assert any(line.startswith("softmax ") and line.endswith("scaled to sum to 1.") for line in lines)


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("LogSoftmax", ["axis: int; default -1", "float16, bfloat16", "rounded:", "another formula", "Beside +inf"]),
        ("gather", ["indices: int64, or int32", "exact:", "with respect to data silent nowhere", "sweeps values"]),
        ("max-pool", ["kernel_shape: list of int; required", "ceil_mode: 0 | 1", "indices: optional; int64"]),
        ("random_normal", ["inputs none", "random:", "gradients none"]),
        ("dropout", ["random:", "exact:"]),
        ("quantize_linear", ["y_zero_point: optional", "gradients none"]),
    ],
)
def test_an_operator_is_described(name, facts):
    text = " ".join(ops(name).stdout.split())
    assert [fact for fact in facts if fact not in text] == []


def test_every_operator_can_be_described():
    done = ops(*(it.name for it in all_operators()))
    assert done.exit_code == 0 and done.stdout.count("\nsweeps ") == len(all_operators())


def test_an_unknown_name_gets_a_suggestion():
    done = ops("sofmax")
    assert done.exit_code == 2 and 'Did you mean "softmax"?' in done.stderr


def test_a_plugin_file_gets_the_sweeps_of_its_family_and_its_accuracy_rule(opconform, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "kernels.py").write_text(KERNELS)
    specs = [f"op: {op}\ngrad: false\ncases:\n- sweep: [{sweeps}]\n" for op, sweeps in SWEEPS.items()]
    (tmp_path / "mine.yaml").write_text("---\n".join(specs))
    backends = ("-b", "kernels.py:Right", "-b", "kernels.py:Wrong")
    done = opconform("run", "mine.yaml", "--plugin", "mine.py", *backends, "-j", "1")
    assert done.code == 1 and done.report["complete"], done.output
    assert {it["status"] for it in done.results(backend="kernels.py:Right")} == {"pass"}
    assert {it["op"] for it in done.results(backend="kernels.py:Wrong", status="fail")} == SWEEPS.keys()
    ids = " ".join(it["id"] for it in done.results())
    # A maximum over an empty axis is not defined.
    assert "below_peak/edge.empty-batch" in ids and "below_peak/edge.empty-axis" not in ids

    described = " ".join(opconform("ops", "relu6", "--plugin", "mine.py").stdout.split())
    assert "x limited to [0, 6]." in described and "silent np.isnan(x)" in described and "exact:" in described


def test_an_installed_package_adds_operators_by_its_entry_point(opconform, tmp_path):
    site = tmp_path / "site"
    (site / "mine-1.dist-info").mkdir(parents=True)
    (site / "mine-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (site / "mine-1.dist-info/entry_points.txt").write_text("[opconform.operators]\nmine = my_operators\n")
    (site / "my_operators.py").write_text(PLUGIN)
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "mine.yaml").write_text("op: relu6\ncases: [{sweep: kinks, grad: false}]")
    installed = {"PYTHONPATH": str(site)}
    assert opconform("run", "mine.yaml", "-b", "kernels.py:Right", "-j", "1", env=installed).code == 0
    (site / "my_operators.py").write_text("import nothing_of_this_name")
    done = opconform("ops", env=installed)
    assert done.code == 2 and '"my_operators" does not load' in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"family": "pointwise"}, "family must be one of generic, elementwise"),
        ({"family": "along_axis"}, "an integer attribute named axis"),
        ({"family": "broadcasting"}, "two inputs"),
        ({"accuracy": "perfect"}, "accuracy must be one of rounded, exact"),
        ({"dtypes": "float32"}, "dtypes must be a list"),
        ({"dtypes": ["fp32"]}, "dtypes must be a list"),
    ],
)
def test_a_definition_that_cannot_work_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        operator(name="refused", **options)(lambda x: x)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import math\nmaht.pi\n", ["NameError", "broken.py:2)"]),
        ("from opconform import operator\n@operator\ndef same(x):\n    return x\n", ["broken.py:2)", "@operator()"]),
    ],
)
def test_a_plugin_that_does_not_load_is_told_where_and_why(opconform, tmp_path, source, words):
    (tmp_path / "broken.py").write_text(source)
    done = opconform("ops", "--plugin", "broken.py")
    assert done.code == 2 and all(word in done.stderr for word in words)
