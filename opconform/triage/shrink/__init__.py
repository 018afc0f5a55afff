"""Makes a failing case smaller and plainer, for as long as it fails in the same way."""

from opconform.triage.shrink.strategy import Shrunk, shrink

__all__ = ["Shrunk", "shrink"]
