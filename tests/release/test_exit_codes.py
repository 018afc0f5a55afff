"""The exit codes that scripts and CI jobs rely on."""

import json

import pytest
from click.testing import CliRunner

from opconform.cli import main

FAULTY = ("faults.yaml", "-b", "kernels.py:Faulty")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["run", *FAULTY, "--op", "relu"], 0),
        (["run", *FAULTY, "--op", "neg"], 1),
        (["run", *FAULTY, "--op", "relu,exp", "--fail-on-unsupported"], 1),
        (["run", "faults.yaml", "-b", "kernels.py:Absent"], 3),
        (["run", *FAULTY, "--op", "exp"], 5),
        (["run", "faults.yaml", "-b", "kernels.py:Interrupted", "--in-process"], 130),
    ],
)
def test_a_run_exits_with_the_code_in_its_report(opconform, project, arguments, code):
    run = opconform(*arguments)
    assert (run.code, run.report["exit_code"]) == (code, code), run.output


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["backends", "kernels.py:Absent"], 3),
        (["explore", "-b", "kernels.py:Faulty", "--op", "neg", "--dtype", "float32", "--count", 5, "--no-shrink"], 1),
    ],
)
def test_other_commands_that_start_a_backend(opconform, project, arguments, code):
    finished = opconform(*arguments)
    assert finished.code == code, finished.output


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("--version", 0),
        ("-h", 0),
        ("no-such-command", 2),
        ("run --no-such-option", 2),
        ("run invalid.yaml", 2),
        ("run faults.yaml --known invalid.yaml", 2),
        ("check faults.yaml", 0),
        ("check invalid.yaml", 2),
        ("list faults.yaml", 0),
        ("ops relu", 0),
        ("ops no_such_operator", 2),
        ("schema", 0),
        ("new backend mine", 0),
        ("import model faults.yaml imported", 2),
        ("report faults.yaml", 2),
        ("report first.json", 0),
        ("merge first.json", 2),
        ("repro first.json no-such-case", 2),
        ("diff first.json first.json", 0),
        ("diff first.json faults.yaml", 2),
        ("diff first.json incomplete.json", 5),
    ],
)
def test_commands_that_start_no_backend(project, repository, monkeypatch, line, code):
    report = json.loads((repository / "tests/release/format_1/shard-1.json").read_bytes())
    (project / "first.json").write_text(json.dumps(report))
    (project / "incomplete.json").write_text(json.dumps({**report, "complete": False}))
    (project / "invalid.yaml").write_text("op: no_such_operator\ncases: [{}]\n")
    monkeypatch.chdir(project)
    finished = CliRunner().invoke(main, line.split())
    assert finished.exit_code == code, finished.output
