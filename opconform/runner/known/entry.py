"""One known failure, and what it applies to."""

import fnmatch
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from opconform.core.backend import Description
from opconform.core.case import Check
from opconform.core.errors import Location, UsageError
from opconform.core.result import Result, Status
from opconform.runner.isolation.backend_argument import BackendArgument, parse_backend_argument

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_WILDCARD = re.compile(r"[*?]")
_RELEASE = re.compile(r"\d+(\.\d+)*")


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """The fields are those of the file. An empty `backend` or `check` stands for all."""

    location: Location
    case: tuple[str, ...]
    reason: str
    backend: tuple[str, ...] = ()
    check: tuple[Check, ...] = ()
    variant: tuple[str, ...] = ("*",)
    status: tuple[Status, ...] = ("fail",)
    versions: "SpecifierSet | None" = None
    when: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    max_ratio: float | None = None
    intermittent: bool = False
    kind: str = ""

    @property
    def crashes_at_times(self) -> bool:
        return "crash" in self.status and (self.intermittent or len(self.status) > 1)

    def applies_to(self, label: BackendArgument, description: Description) -> bool:
        """`label` is as seen from the working directory."""
        if self.backend and not any(self._names(written, label) for written in self.backend):
            return False
        if self.versions is not None:
            # A build of 1.33, such as 1.33.0.dev5+cpu, counts as 1.33.
            release = _RELEASE.search(next(iter(description.versions.values()), ""))
            if not (release and self.versions.contains(release[0])):
                return False
        traits = {name: value.casefold() for name, value in description.traits.items()}
        return all(traits.get(name, "") in map(str.casefold, values) for name, values in self.when.items())

    def _names(self, written: str, given: BackendArgument) -> bool:
        """A path in the file may start from the working directory, the file's own folder, or one above that."""
        try:
            named = parse_backend_argument(written)
        except UsageError:
            return False
        candidates = (named.seen_from(folder) for folder in (Path(), *Path(self.location.file).absolute().parents))
        return any(it.name == given.name and it.options in ({}, given.options) for it in candidates)

    def covers(self, result: Result) -> bool:
        """Given that it names the result's case and backend."""
        if self.check and result.check not in self.check:
            return False
        return any(matches(pattern, result.variant) for pattern in self.variant)

    def excuses(self, result: Result) -> bool:
        if result.status not in self.status:
            return False
        if self.max_ratio is None or result.status != "fail":
            return True
        return has_ceiling_ratio(result) and (result.worst_ratio or 0) <= self.max_ratio


def has_ceiling_ratio(result: Result) -> bool:
    """Whether a failure is one of degree. A wrong shape or a changed input is not, whatever its ratio."""
    return result.worst_ratio is not None and (
        result.evidence is None or result.evidence.kind in ("values", "distribution")
    )


def literal_start(pattern: str) -> str:
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def matches(pattern: str, text: str) -> bool:
    """Only * and ? are special, since ids hold brackets."""
    return pattern in ("*", text) or _compiled(pattern).match(text) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")))
