"""The releases that have the bugs, and how each is installed and run."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from opconform.core.report import Report
from opconform.report.json_file import read_report

ROOT = Path(__file__).resolve().parents[2]


class SetupError(Exception):
    """A release could not be installed or run."""


@dataclass(frozen=True)
class Release:
    backend: str
    version: str

    def __str__(self) -> str:
        return f"{self.backend}-{self.version}"


ORT_20, ORT_22, ORT_32 = (Release("ort", version) for version in ("1.20.1", "1.22.1", "1.32.0"))
PADDLE, TORCH = Release("paddle", "3.3.1"), Release("torch", "2.13.0")
RELEASES = (ORT_20, ORT_22, ORT_32, PADDLE, TORCH)


def install(release: Release) -> Path | None:
    """The folder to put on the path, or None if the environment already has the release."""
    if release.backend != "ort":
        # The script installs its pins unless they are there, and with --help runs nothing.
        _call(release, [str(ROOT / ".ci/frameworks"), "--help"])
        return ROOT / "build/frameworks/packages"
    if any(it.version == release.version for it in metadata.distributions(name="onnxruntime")):
        return None
    folder = ROOT / "build/real_bugs" / f"onnxruntime-{release.version}"
    if not (folder / ".complete").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade", "--target", str(folder)]
        _call(release, [*pip, f"onnxruntime=={release.version}"])
        (folder / ".complete").touch()
    return folder


def _call(release: Release, command: Sequence[str]) -> None:
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise SetupError(f"cannot install {release}: `{' '.join(command)}` failed")


def run(release: Release, packages: Path | None, arguments: Sequence[str], out: Path) -> Report:
    """Runs the shipped suite with no known failures."""
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    if packages:
        environment["PYTHONPATH"] = str(packages)
    command = [sys.executable, "-m", "opconform", "run", "--no-known", "-b", release.backend, "--out", str(out)]
    done = subprocess.run([*command, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SetupError(f"{release} did not run:\n{done.stdout}{done.stderr}".rstrip())
    report = read_report(out)
    version = next(iter(report.backends[release.backend].versions.values()))
    if version.partition("+")[0] != release.version:
        raise SetupError(f"{packages or sys.prefix} has {release.backend} {version}, not {release.version}")
    return report
