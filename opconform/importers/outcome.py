"""What an import comes to."""

from dataclasses import dataclass, field

from opconform.ops.draft import Draft


@dataclass
class Imported:
    """Cases, and an account of the rest.

    Attributes:
        drafts: By operator, each with its dtype.
        covered: How many nodes the drafts stand for.
        left_out: By reason, the names of the nodes that got no case.
        notes: Likewise for those that got one, with something to be said.
    """

    drafts: dict[str, list[tuple[Draft, str]]] = field(default_factory=dict)
    covered: int = 0
    left_out: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def cases(self) -> int:
        return sum(map(len, self.drafts.values()))

    def add(self, op: str, draft: Draft, dtype: str) -> None:
        self.drafts.setdefault(op, []).append((draft, dtype))

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out.setdefault(reason, []).append(name)

    def note(self, name: str, remark: str) -> None:
        self.notes.setdefault(remark, []).append(name)
