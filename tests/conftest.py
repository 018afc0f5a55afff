import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# A test's failing run must not annotate the CI job that runs the tests.
for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
    os.environ.pop(name, None)


@dataclass
class Finished:
    """A finished command, with the report that it left in `reports`."""

    code: int
    stdout: str
    stderr: str
    reports: Path

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def report(self):
        return json.loads((self.reports / "report.json").read_text(encoding="utf-8"))

    def results(self, **fields):
        return [r for r in self.report["results"] if all(r[key] == value for key, value in fields.items())]


def run_opconform(directory, *arguments, env=None, timeout=600):
    arguments = [str(argument) for argument in arguments]
    done = subprocess.run(
        [sys.executable, "-m", "opconform", *arguments],
        cwd=directory,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    out = arguments[arguments.index("--out") + 1] if "--out" in arguments else "reports"
    return Finished(done.returncode, done.stdout, done.stderr, Path(directory) / out)


@pytest.fixture
def opconform(tmp_path):
    """Runs the real command in the test's own folder: `opconform("run", spec, "-b", "numpy")`."""
    return lambda *arguments, **options: run_opconform(tmp_path, *arguments, **options)


@pytest.fixture(scope="session")
def opconform_in():
    """The same for fixtures of wider scope, with the folder as the first argument."""
    return run_opconform


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parent.parent
