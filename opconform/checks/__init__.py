"""Decides which calls to make on a backend for a case, and turns the replies into results."""

from opconform.checks.dispatch import planned_checks, run_case
from opconform.checks.validation import validate_case

__all__ = ["planned_checks", "run_case", "validate_case"]
