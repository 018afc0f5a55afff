import os
import subprocess
import sys
from pathlib import Path

import pytest

from opconform.checks import run_case
from opconform.ops.draft import Draft
from opconform.ops.registry import get_operator
from opconform.spec.resolve import resolve
from support.handles import start_backend

# With None in sys.modules, an import fails as it does where the package is not installed.
_WITHOUT = "import sys\nsys.modules.update(dict.fromkeys({!r}))\n"


@pytest.fixture(scope="session")
def project():
    return Path(__file__).parent / "project"


@pytest.fixture
def run_script(tmp_path):
    """Runs a folder's repro.py from elsewhere, with opconform out of its reach."""

    def run(folder, without=("opconform", "onnx")):
        (tmp_path / "site").mkdir(exist_ok=True)
        (tmp_path / "site/sitecustomize.py").write_text(_WITHOUT.format(without))
        path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
        return subprocess.run(
            [sys.executable, "-B", str(folder / "repro.py")],
            cwd=tmp_path / "site",
            env={**os.environ, "PYTHONPATH": path},
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.fixture(scope="session")
def failure_of():
    """The first failing result of a case on a backend in a process of its own."""

    def find(label, op, dtype="float32", *, timeout=60, **draft):
        with start_backend(label, timeout=timeout) as handle:
            results = run_case(resolve(get_operator(op), Draft("big", **draft), dtype), 0, [handle])
        return next(result for result in results if result.case)

    return find
