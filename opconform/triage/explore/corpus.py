"""The corpus: the drafts from which an operator's new cases are mutated."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from opconform.core.dtypes import Shape
from opconform.ops.definition import Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import is_lead
from opconform.spec.names import input_name
from opconform.spec.sweep import edge_cases

# Many small cases find more than a few large ones.
MOST_ELEMENTS = 2**15
_PLAIN_SHAPES = ((5,), (3, 4), (2, 3, 4), (2, 3, 4, 5))


@dataclass(frozen=True)
class Corpus:
    """`own` are the operator's drafts for the dtype, and `borrowed` its lead dtype's, which have more geometry."""

    operator: Operator
    dtype: str
    own: tuple[Draft, ...]
    borrowed: tuple[Draft, ...]


def corpus_of(operator: Operator, dtype: str) -> Corpus:
    lead = next(name for name in operator.dtypes if is_lead(operator, name))
    borrowed = () if dtype == lead else tuple(_without_data(operator, draft) for draft in _drafts(operator, lead))
    return Corpus(operator, dtype, _drafts(operator, dtype), borrowed)


def shapes_of(draft: Draft) -> Iterator[Shape]:
    """Those that it states, among them the `shape` of an operator that makes a tensor from nothing."""
    made = None if draft.inputs or draft.shape is not None else draft.attrs.get("shape")
    for shape in (draft.shape, made, *(given.shape for given in draft.inputs.values())):
        if shape is not None:
            yield tuple(shape)


@lru_cache(maxsize=4096)
def _drafts(operator: Operator, dtype: str) -> tuple[Draft, ...]:
    """Each has the name that it has in the shipped suite. A few plain ones stand in where no sweep fits."""
    edges = tuple(
        replace(draft, name=f"edge.{draft.name}", inputs=_by_own_names(operator, draft))
        for draft in edge_cases(operator, dtype, ["all"])
        if not (draft.raises or draft.skip) and sum(map(math.prod, shapes_of(draft))) <= MOST_ELEMENTS
    )
    return edges or tuple(Draft("plain", shape, operator.vary[0]) for shape in _PLAIN_SHAPES)


def _by_own_names(operator: Operator, draft: Draft) -> dict[str, InputDraft]:
    return {name: given for word, given in draft.inputs.items() if (name := input_name(operator, word))}


def _without_data(operator: Operator, draft: Draft) -> Draft:
    """Values that were chosen for one dtype mean nothing in another, but indices and masks still do."""

    def kept(name: str, given: InputDraft) -> InputDraft:
        if isinstance(operator.input(name).dtype, str):
            return given
        listed = given.source is not None and given.source.kind == "values" and given.shape is None
        shape = (len(given.source.argument),) if listed and given.source else given.shape
        return InputDraft(shape=shape, layout=given.layout)

    return replace(draft, inputs={name: kept(name, given) for name, given in draft.inputs.items()})
