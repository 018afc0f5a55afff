"""How much one case may cost."""

from dataclasses import dataclass

DEFAULT_MAX_WORK = 1e12
DEFAULT_MAX_CASE_MEMORY = 16 << 30


@dataclass(frozen=True)
class CostLimits:
    """`--max-work` in multiply-adds and `--max-case-memory` in bytes, or None where the user gave none."""

    max_work: float | None = None
    max_case_memory: int | None = None

    @property
    def work(self) -> float:
        return self.max_work or DEFAULT_MAX_WORK

    @property
    def memory(self) -> int:
        return self.max_case_memory or DEFAULT_MAX_CASE_MEMORY
