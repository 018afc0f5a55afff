import pytest
from click.testing import CliRunner

from opconform.cli import main

SPEC = """\
op: isnan
shape: 2
cases:
  - {name: a, dtypes: [float16, float32], tags: [fast]}
  - {name: b, dtype: float32, tags: [fast, odd]}
---
op: huber_loss
cases:
  - {name: c, dtype: float32, shape: 2, grad: [x]}
"""
A16, A32, B, C = "isnan/a[float16,2]", "isnan/a[float32,2]", "isnan/b[float32,2]", "huber_loss/c[float32,2]"


@pytest.fixture
def listed(tmp_path, monkeypatch):
    (tmp_path / "spec.yaml").write_text(SPEC)
    monkeypatch.chdir(tmp_path)
    return lambda arguments: CliRunner().invoke(main, ["list", "spec.yaml", *arguments.split()])


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        ("", [A16, A32, B, C]),
        ("--op HuberLoss", [C]),
        ("--op IsNaN --op huber_loss --dtype fp16", [A16]),
        ("--op isnan,huber_loss --dtype f64,f32", [A32, B, C]),
        ("--tag fast --skip-tag odd", [A16, A32]),
        ("-k a[float32, -k /c", [A32, C]),
    ],
)
def test_filters(listed, arguments, ids):
    result = listed(arguments)
    assert (result.exit_code, result.stdout.splitlines()) == (0, ids)


def test_a_folder_may_have_an_operators_name(listed, tmp_path):
    (tmp_path / "relu").mkdir()
    (tmp_path / "relu/a.yaml").write_text("op: relu\ncases: [{name: a, shape: 1}]")
    assert listed("relu --op relu").stdout == "relu/a[float32,1]\n"


def test_verbose(listed):
    assert listed("-v -k /c").stdout == f"{C}\toutput gradient(wrt=x)\t\tspec.yaml:9:5\n"


def test_an_empty_selection_is_exit_5(listed):
    result = listed("--tag fats")
    assert (result.exit_code, result.stdout) == (5, "") and 'Did you mean "fast"?' in result.stderr


def test_without_a_path_the_shipped_suite_is_listed(opconform):
    assert "huber_loss/unit-interval[float32,100x1,delta=0.5]" in opconform("list", "--op", "huber_loss").stdout.split()
