"""The lengths at which a kernel starts another tile, and the helpers that take a family's axes through them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import TypeAlias

from opconform.ops.definition import Operator
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.families.edges import is_lead

# From a length, a draft that is so long on one axis, and short on the others.
Stretch: TypeAlias = Callable[[int], Draft]

TILES = (32, 64, 128, 256, 512, 1024, 2048)
# Just past each tile. Every second is a multiple of 8, which kernels ask for before they take their vector paths.
TILE_LENGTHS = (33, 72, 131, 264, 515, 1032, 2051)
LONGEST = TILE_LENGTHS[-1]
# So many terms that a sum kept in 16 bits between tiles of up to 512 errs several times as much as one rounding.
TERMS = 16_400
# Rows and columns of a matrix whose last offsets need more than 16 bits.
PAST_16_BITS = (67, 1032)
# The blocks in which kernels go through a vocabulary, or a long cache of keys.
WIDE_TILES = (1024, 32_768, 65_536)
SIXTEEN_BITS = ("float16", "bfloat16")


def crosses_tiles(operator: Operator, dtype: str) -> bool:
    """Whether the dtype gets long cases. The lead shows wrong logic best, and 16 bits have kernels of their own."""
    return dtype in SIXTEEN_BITS or is_lead(operator, dtype)


def in_tiles(operator: Operator, dtype: str, *drafts: Draft) -> Iterator[Draft]:
    """The drafts, if the dtype gets long cases, each with at most one gradient check."""
    for draft in drafts if crosses_tiles(operator, dtype) else ():
        yield replace(draft, name=f"tiles-{draft.name}", grad=draft.grad is not False)


def far_offsets(operator: Operator, dtype: str, *drafts: Draft) -> Iterator[Draft]:
    """The same for drafts past 2¹⁶ elements. Gradients are most of their cost, so only the lead dtype checks those."""
    lead = is_lead(operator, dtype)
    return in_tiles(operator, dtype, *(draft if lead else replace(draft, grad=False) for draft in drafts))


def across_tiles(
    operator: Operator, dtype: str, *variants: Stretch, lengths: Sequence[int] = TILE_LENGTHS
) -> Iterator[Draft]:
    """One axis past each tile. Every variant gets the last length, and in the lead dtype they share out the others."""
    shorter = zip(cycle(variants), lengths[:-1] if is_lead(operator, dtype) else ())
    longest = [(variant, lengths[-1]) for variant in variants if crosses_tiles(operator, dtype)]
    for variant, length in (*shorter, *longest):
        draft = variant(length)
        # An id shows one shape, which may not have the long axis.
        yield from in_tiles(operator, dtype, replace(draft, name=f"{draft.name}-{length}"))


def each_axis(operator: Operator, dtype: str, *axes: Stretch) -> Iterator[Draft]:
    """Each of several axes past each tile."""
    for axis in axes:
        yield from across_tiles(operator, dtype, axis)


def uneven(draft: Draft, **scales: dict[int, int]) -> Draft:
    """The draft, with a factor for each block of the named inputs, as a spec's `scales` gives."""
    inputs = {
        name: replace(draft.inputs.get(name, InputDraft()), scales=tuple(it.items())) for name, it in scales.items()
    }
    return replace(draft, inputs={**draft.inputs, **inputs})
