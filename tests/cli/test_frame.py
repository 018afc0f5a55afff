import subprocess
import sys

import pytest
from click.testing import CliRunner

from opconform import __version__
from opconform.cli import main


def test_help_lists_the_commands_and_imports_nothing_heavy(opconform):
    shown = opconform("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}
    assert all(f"\n  {name} " in shown.stdout for name in ("run", "list", "backends", "merge"))
    assert "click" in imported and not imported & {"numpy", "rich", "yaml", "msgspec"}


def test_no_summary_of_a_command_is_cut_short():
    assert "..." not in CliRunner().invoke(main, ["--help"]).output.partition("Commands:")[2]


@pytest.mark.parametrize(
    ("typed", "backends"),
    [
        ("numpy,ort", ("numpy", "ort")),
        ("ort:optimize=all,threads=8", ("ort:optimize=all,threads=8",)),
        ("k.py:K:sizes=1,2", ("k.py:K:sizes=1,2",)),
    ],
)
def test_a_comma_separates_backends_but_not_their_options(typed, backends):
    assert main.get_command(None, "run").make_context("run", ["-b", typed]).params["backends"] == backends


def test_version():
    assert CliRunner().invoke(main, ["--version"]).output == f"opconform {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("runn", "No such command 'runn'. Did you mean \"run\"?"),
        (".", "To run the specs there, put `run` before it."),
        pytest.param("a" * 300, "No such command", id="a long word"),
        pytest.param("list " + "a" * 300, "too long", id="a long path"),
        ("run softmax", 'no file or folder "softmax". Did you mean --op softmax?'),
        ("run -b numpy ort", "Did you mean --backend ort?"),
        ("list --dtype float16 float32", "Did you mean --dtype float32?"),
        ("run --shard 0/2", "is not I/N"),
        ("run --shard 3/2", "is not I/N"),
        ("run --timeout 0", "positive number of seconds"),
        ("run --timeout nan", "positive number of seconds"),
        ("run --memory 8", "such as 512M"),
        ("run -j 0", "--jobs"),
        ("run --in-process --scheduler x", "exclude each other"),
        ("list --op hubber_loss", 'Did you mean "huber_loss"?'),
        ("list --dtype flaot32", "float32"),
        ("list absent.yaml", "absent.yaml"),
        ("list --plugin absent.py", "absent.py"),
        ("backends k.py", "names no class"),
        ("merge absent.json", "absent.json"),
    ],
)
def test_bad_usage_is_exit_2(arguments, complaint):
    result = CliRunner().invoke(main, arguments.split())
    assert result.exit_code == 2 and complaint in result.stderr


def test_a_fault_of_our_own_is_exit_3_without_a_traceback(monkeypatch):
    monkeypatch.setattr("opconform.runner.plan.load_cases", lambda *_, **__: {}["\x1b[2J"])
    result = CliRunner().invoke(main, ["list"])
    assert result.exit_code == 3 and "opconform itself failed with KeyError" in result.stderr
    assert "Traceback" not in result.stderr and "\x1b" not in result.stderr


def test_a_reader_that_leaves_changes_no_verdict(tmp_path):
    (tmp_path / "spec.yaml").write_text("op: isnan\ncases: [{name: a, dtype: float32, shape: 1}]")
    (tmp_path / "k.py").write_text("class K:\n def forward(self, call): return []")
    command = [sys.executable, "-m", "opconform", "run", "spec.yaml", "-b", "k.py:K"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
    assert (tmp_path / "reports" / "report.json").exists()
