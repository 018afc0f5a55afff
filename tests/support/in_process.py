"""Runs checks in the test's own process, where a child for each of many backends would be too slow."""

from pathlib import Path

from opconform.checks import run_case
from opconform.core.backend import Description
from opconform.ops.draft import Draft
from opconform.ops.registry import get_operator
from opconform.runner.isolation.invoke import invoke_backend
from opconform.spec.load import load_cases, shipped_suite
from opconform.spec.resolve import resolve

SUPPORT = Path(__file__).parent


class Local:
    """A backend object as a BackendHandle."""

    def __init__(self, backend, label="local", description=None):
        self.backend, self.label, self.description = backend, label, description or Description()

    def invoke(self, request):
        return invoke_backend(self.backend, request)


def shipped_cases(op):
    """Those of one operator, less the large ones."""
    (spec,) = shipped_suite().rglob(f"{op}.yaml")
    return [case for case in load_cases([spec]) if "large" not in case.tags]


def results_of(backend, op, dtype="float32", seed=0, **draft):
    case = resolve(get_operator(op), Draft("test", **draft), dtype)
    return run_case(case, seed, [Local(backend)])
