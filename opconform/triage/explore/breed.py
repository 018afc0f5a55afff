"""An endless stream of new valid cases for one operator and dtype."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from opconform.checks import audit
from opconform.checks.tracing import reference_outputs
from opconform.checks.trial import Refusal, Trial
from opconform.core.case import Case
from opconform.ops.definition import Operator
from opconform.ops.draft import Draft
from opconform.spec.fit import misfits
from opconform.spec.resolve import DraftError, resolve
from opconform.triage.explore.mutations import Breeding, invent
from opconform.triage.explore.stock import MOST_ELEMENTS, Stock, stock_of

_MOST_TRIES = 300
_MOST_MUTATIONS = 4
_MOST_OUTPUT_ELEMENTS = 4 * MOST_ELEMENTS
# Fewer than a run takes: the shipped suite looks for small errors in a few laws, and this for large ones in many.
_SAMPLES = 2**16


@dataclass(frozen=True)
class Offspring:
    """`aliases` are the ids that it would have under its ancestors' names. Known failures go by those."""

    case: Case
    aliases: tuple[str, ...]
    stock: Stock

    def distant_aliases(self) -> Iterator[str]:
        """Its ids under the names of all the operator's other edge cases."""
        rest = self.case.id.removeprefix(f"{self.case.op}/{self.case.name}")
        return (f"{self.case.op}/{name}{rest}" for name in dict.fromkeys(draft.name for draft in self.stock.own))


def breed(operator: Operator, dtype: str, seed: int) -> Iterator[Offspring]:
    """It depends on the arguments alone. It ends if the reference refuses many drafts in a row."""
    stock, rng = stock_of(operator, dtype), random.Random(f"{seed} {operator.name} {dtype}")
    for number in itertools.count(1):
        attempts = (_offspring(stock, rng, f"explored.{seed}.{number}", seed) for _ in range(_MOST_TRIES))
        if (offspring := next(filter(None, attempts), None)) is None:
            return
        yield offspring


def _offspring(stock: Stock, rng: random.Random, name: str, seed: int) -> Offspring | None:
    parent = rng.choice(stock.borrowed if stock.borrowed and rng.random() < 0.4 else stock.own)
    breeding = Breeding(stock, rng, parent, [parent])
    for attribute in stock.operator.attributes.values():
        if attribute.required and attribute.name not in parent.attrs:
            invent(breeding, attribute)
    for _ in range(rng.randint(1, _MOST_MUTATIONS)):
        breeding.mutate()
    if breeding.draft == parent:
        return None
    draft = replace(breeding.draft, name=name, expect={}, tags=())
    try:
        case = resolve(stock.operator, draft, stock.dtype)
    except DraftError:
        return None
    if stock.operator.random(case.attrs):
        case = replace(case, samples=_SAMPLES)
    if not _is_small_and_valid(stock.operator, case, seed):
        return None
    return Offspring(case, tuple(dict.fromkeys(_aliases(stock, draft, breeding.ancestors))), stock)


def _is_small_and_valid(operator: Operator, case: Case, seed: int) -> bool:
    if case.elements > MOST_ELEMENTS or any(misfits(operator, case)):
        return False
    if operator.random(case.attrs):
        return audit(case, seed) is None
    try:
        outputs = Trial(case, seed).once(reference_outputs)
    except (Refusal, MemoryError):
        return False
    return sum(output.size for output in outputs) <= _MOST_OUTPUT_ELEMENTS


def _aliases(stock: Stock, draft: Draft, ancestors: list[Draft]) -> Iterator[str]:
    for ancestor in ancestors:
        for shape in (draft.shape, ancestor.shape):
            try:
                yield resolve(stock.operator, replace(draft, name=ancestor.name, shape=shape), stock.dtype).id
            except DraftError:
                continue
