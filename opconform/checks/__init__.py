"""Given a case and a way to call a backend, decide its results."""

from opconform.checks.audit import audit
from opconform.checks.dispatch import planned_checks, run_case

__all__ = ["audit", "planned_checks", "run_case"]
