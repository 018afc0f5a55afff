"""Given a case and a way to call a backend, decide its results."""

from opconform.checks.audit import Auditor, audit
from opconform.checks.dispatch import checks_outputs_alone, planned_checks, run_case

__all__ = ["Auditor", "audit", "checks_outputs_alone", "planned_checks", "run_case"]
