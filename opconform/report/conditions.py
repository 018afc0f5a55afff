"""What failing cases have in common, set against the cases of the same operators that pass."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from opconform.core.dtypes import ALL, INTEGERS, SIGNED, UNSIGNED, Shape
from opconform.core.result import Result
from opconform.report.text import listed

# A shared trait is stated if as many cases, picked at random, would all have it less often than this.
_COINCIDENCE = 0.01
_BLOCK_SIZES = (2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_DTYPE_CLASSES = {"signed integers": SIGNED, "unsigned integers": UNSIGNED, "integers": INTEGERS}
_MOST_CONDITIONS = 3

_ID = re.compile(r"[^/]*/(?P<name>.*)\[(?P<parts>[^\[]*)\]", re.DOTALL)
_SHAPE = re.compile(r"[0-9]{1,18}(x[0-9]{1,18})*")
_ATTRIBUTE = re.compile(r",(\w+)=(\([^)]*\)|[^,]*)")


@dataclass(frozen=True)
class Traits:
    """What is known of a checked case. A result that passes carries no case, so most comes from the id."""

    id: str
    dtype: str
    name: str
    shape: Shape | None
    attrs: Mapping[str, str]
    layouts: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Condition:
    """A phrase, and its test, which gives None where the traits do not say.

    `alternatives` counts the like conditions that it was picked from: the more, the likelier that one holds by chance.
    """

    phrase: str
    holds: Callable[[Traits], bool | None]
    alternatives: int = 1
    is_dtype: bool = False


def traits_of(result: Result) -> Traits:
    name, shape, attrs = _parse_id(result.id)
    inputs = [spec for spec in _as_list((result.case or {}).get("inputs")) if isinstance(spec, dict)]
    if shape is None and inputs and all(type(length) is int for length in _as_list(inputs[0].get("shape"))):
        shape = tuple(_as_list(inputs[0].get("shape")))
    layouts = frozenset(str(spec.get("layout", "contiguous")) for spec in inputs) - {"contiguous"}
    return Traits(result.id, result.dtype, name, shape, attrs, layouts)


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []


@lru_cache(maxsize=1 << 16)
def _parse_id(case_id: str) -> tuple[str, Shape | None, dict[str, str]]:
    match = _ID.fullmatch(case_id)
    if not match:
        return case_id, None, {}
    size = [*match["parts"].split(",", 2), ""][1]
    shape = () if size == "scalar" else tuple(map(int, size.split("x"))) if _SHAPE.fullmatch(size) else None
    return match["name"], shape, dict(_ATTRIBUTE.findall(match["parts"]))


def common_conditions(failing: Sequence[Traits], passing: Sequence[Traits]) -> list[Condition]:
    """The few conditions that every failing case meets and that best set them apart from the passing ones.

    Each must rule out passing cases that the earlier ones left, so that one fact is not stated twice.
    """
    count = len({traits.id for traits in failing})
    candidates = [found for found in _candidates(failing, passing) if all(map(found.holds, failing))]
    chosen: list[Condition] = []
    while passing and candidates and len(chosen) < _MOST_CONDITIONS:
        left = [(found, [traits for traits in passing if found.holds(traits) is not False]) for found in candidates]
        left = [(found, rest) for found, rest in left if _telling(found, count, len(rest), len(passing))]
        if not left:
            break
        best, passing = min(left, key=lambda pair: len(pair[1]))
        chosen.append(best)
        candidates.remove(best)
    return chosen


def _telling(condition: Condition, failing: int, passing_within: int, passing: int) -> bool:
    if passing_within == 0:
        return failing > 1 or condition.is_dtype
    if failing == 1:
        return False
    within, total = failing + passing_within, failing + passing
    chance = math.prod((within - n) / (total - n) for n in range(min(failing, 500)))
    return chance * condition.alternatives < _COINCIDENCE


def _candidates(failing: Sequence[Traits], passing: Sequence[Traits]) -> Iterator[Condition]:
    """In order of preference: of two that rule out the same cases, the earlier says more about the cause."""
    everything = [*failing, *passing]
    yield _dtype_condition({traits.dtype for traits in failing}, len({traits.dtype for traits in everything}))
    yield from _layout_conditions(failing)
    shapes = [traits.shape for traits in failing if traits.shape is not None]
    if len(shapes) == len(failing):
        yield from _shape_conditions(shapes, [traits.shape for traits in passing if traits.shape is not None])
    for name in failing[0].attrs:
        tried = len({traits.attrs.get(name) for traits in everything})
        yield from _attribute_conditions(name, {traits.attrs.get(name, "") for traits in failing}, tried)
    if len(names := {traits.name for traits in failing}) <= 2:
        choices = math.comb(len({traits.name for traits in everything}), len(names))
        yield Condition(f"only cases named {listed(sorted(names), joint='or')}", lambda t: t.name in names, choices)
    # The cases of one sweep share a stem, as edge.nan-first and edge.nan-last do.
    stem = _stem(failing[0].name)
    yield Condition(f"only cases named {stem}-*", lambda traits: _stem(traits.name) == stem)


def _stem(name: str) -> str:
    return name.partition("-")[0]


def _dtype_condition(dtypes: set[str], tried: int) -> Condition:
    ordered = [name for name in ALL if name in dtypes] + sorted(dtypes - set(ALL))
    classes = [phrase for phrase, members in _DTYPE_CLASSES.items() if dtypes == set(members)]
    phrase = classes[0] if classes else listed(ordered, limit=len(ordered))
    return Condition(f"only {phrase}", lambda t: t.dtype in dtypes, math.comb(tried, len(dtypes)), is_dtype=True)


def _layout_conditions(failing: Sequence[Traits]) -> Iterator[Condition]:
    if not all(traits.layouts for traits in failing):
        return
    layouts = sorted({layout for traits in failing for layout in traits.layouts})
    names = {traits.name for traits in failing}
    # A passing case's layout is not recorded. One with a failing case's name is taken to have its layout too.
    yield Condition(f"only {listed(layouts, limit=6, joint='or')} inputs", lambda t: bool(t.layouts) or t.name in names)


def _shape_conditions(failing: Sequence[Shape], passing: Sequence[Shape]) -> Iterator[Condition]:
    def on_shape(phrase: str, test: Callable[[Shape], bool]) -> Condition:
        return Condition(phrase, lambda traits: None if traits.shape is None else test(traits.shape))

    def misfit(noun: str, measure: Callable[[Shape], int]) -> Iterable[Condition]:
        """The smallest block that no failing length fills, if lengths that do fill it were tried."""
        lengths = {measure(shape) for shape in failing}
        block = next((size for size in _BLOCK_SIZES if all(length % size for length in lengths)), None)
        if not block or len(lengths) < 2 or not any(n and n % block == 0 for n in map(measure, passing)):
            return ()
        phrase = f"only odd {noun}" if block == 2 else f"only {noun} that are no multiple of {block}"
        return [on_shape(phrase, lambda shape: measure(shape) % block != 0)]

    yield on_shape("only empty inputs", lambda shape: 0 in shape)
    yield on_shape("only scalars", lambda shape: not shape)
    yield from misfit("lengths", math.prod)
    yield from misfit("lengths of the last axis", lambda shape: shape[-1] if shape else 1)
    smallest, rank = min(map(math.prod, failing)), min(map(len, failing))
    if smallest >= 16:
        yield on_shape(f"only {smallest:,} elements or more", lambda shape: math.prod(shape) >= smallest)
    if len(set(failing)) > 1:
        yield on_shape(f"only rank {rank}", lambda shape: len(shape) == rank)
        if rank > 1:
            yield on_shape(f"only rank {rank} or more", lambda shape: len(shape) >= rank)


def _attribute_conditions(name: str, values: set[str], tried: int) -> Iterator[Condition]:
    if "" in values:
        return
    if len(values) <= 2:
        phrase = f"only {name}={listed(sorted(values), joint='or')}"
        yield Condition(phrase, lambda traits: traits.attrs.get(name) in values, math.comb(tried, len(values)))
    if len(values) > 1:
        yield Condition(f"only negative {name}", lambda t: bool(re.search(r"(^|[(,])-", t.attrs.get(name, ""))))
