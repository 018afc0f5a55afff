"""Steps that shorten and remove axes.

Nothing is known here of how an operator ties its axes together, so likely groups are tried, and the reference refuses
the wrong ones. Lengths are tried from the shortest up: small candidates are cheap, and so are those that do not crash.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from opconform.core.case import Case, InputSpec
from opconform.spec.draw import parse_index
from opconform.triage.listed import array_of, with_array
from opconform.triage.probe import Observation
from opconform.triage.shrink.search import Search

Axis: TypeAlias = tuple[int, int]  # the input's position, and the axis
Group: TypeAlias = tuple[Axis, ...]

_MOST_AXES_FOR_PAIRS = 8


def lengths_below(limit: int) -> list[int]:
    """Every short length, then those around each power of two. Never 0: an empty tensor is a fault of its own."""
    around_powers = (2**power + step for power in range(4, limit.bit_length() + 1) for step in (-1, 0, 1))
    return [length for length in (*range(1, 13), *around_powers) if length < limit]


def cap_every_axis(search: Search) -> None:
    case = search.case
    axes = {(place, axis): length for place, spec in _tensors(case) for axis, length in enumerate(spec.shape)}
    search.first_of(
        candidate
        for cap in lengths_below(max(axes.values(), default=0))
        for candidate in _windows(search.best, {axis: length for axis, length in axes.items() if length > cap}, cap)
    )


def shorten_axes(search: Search) -> None:
    for group in _groups(search.case):
        lengths = {_length(search.case, axis) for axis in group}
        if len(lengths) == 1 and max(lengths) > 1:
            _shorten(search, group)


def drop_unit_axes(search: Search) -> None:
    while search.first_of(_squeezed(search.case)):
        pass


def _shorten(search: Search, group: Group) -> None:
    def cut_to(length: int) -> Iterator[Case]:
        return _windows(search.best, dict.fromkeys(group, _length(search.case, group[0])), length)

    search.first_of(it for length in lengths_below(_length(search.case, group[0])) for it in cut_to(length))
    # From either end, by ever smaller steps: this finds a threshold, and closes in on an element that matters.
    step = 1 << _length(search.case, group[0]).bit_length()
    while step:
        length = _length(search.case, group[0]) - step
        if length < 1 or not search.first_of(cut_to(length)):
            step //= 2


def _tensors(case: Case) -> list[tuple[int, InputSpec]]:
    return [(place, spec) for place, spec in enumerate(case.inputs) if spec and spec.source.kind != "python"]


def _length(case: Case, axis: Axis) -> int:
    spec = case.inputs[axis[0]]
    assert spec is not None
    return spec.shape[axis[1]]


def _groups(case: Case) -> list[Group]:
    """Axes of one length that may have to change together, the longest first."""
    groups: dict[tuple[Any, ...], list[Axis]] = defaultdict(list)
    for place, spec in _tensors(case):
        for axis, length in enumerate(spec.shape):
            for key in (("from the end", axis - len(spec.shape)), ("from the start", axis), ("all",), (place, axis)):
                groups[length, *key].append((place, axis))
    pairs = [
        pair
        for key, axes in groups.items()
        if key[1] == "all" and len(axes) <= _MOST_AXES_FOR_PAIRS
        for size in (2, 3)
        for pair in itertools.combinations(axes, size)
    ]
    found = dict.fromkeys([*map(tuple, groups.values()), *pairs])
    return sorted(found, key=lambda group: -_length(case, group[0]))


def _windows(seen: Observation, lengths: Mapping[Axis, int], kept: int) -> Iterator[Case]:
    """The case with `kept` elements left on some axes: the first, the last, and those up to the worst element."""
    case, evidence = seen.case, seen.evidence
    starts = [dict.fromkeys(lengths, 0), {axis: length - kept for axis, length in lengths.items()}]
    if evidence.worst:
        worst = evidence.worst[0].index
        ranks = {place: len(spec.shape) for place, spec in _tensors(case)}
        ends = {}
        for (place, axis), length in lengths.items():
            at = axis - ranks[place]
            aligned = -at <= min(len(worst), len(evidence.shape)) and evidence.shape[at] == length
            ends[place, axis] = worst[at] + 1 if aligned else 0
        starts.insert(0, {axis: max(end - kept, 0) for axis, end in ends.items()})
    for start in starts:
        inputs = tuple(spec and _cut(spec, place, start, kept) for place, spec in enumerate(case.inputs))
        yield replace(case, inputs=inputs)
        # An attribute may repeat a length, as a target shape does.
        attrs = {name: _renumbered(value, set(lengths.values()), kept) for name, value in case.attrs.items()}
        if attrs != case.attrs:
            yield replace(case, inputs=inputs, attrs=attrs)


def _renumbered(value: Any, old: set[int], new: int) -> Any:
    if isinstance(value, list):
        return [_renumbered(item, old, new) for item in value]
    return new if type(value) is int and value in old else value


def _cut(spec: InputSpec, place: int, starts: Mapping[Axis, int], kept: int) -> InputSpec:
    axes = range(len(spec.shape))
    if not any((place, axis) in starts for axis in axes):
        return spec
    spans = [slice(starts[place, a], starts[place, a] + kept) if (place, a) in starts else slice(None) for a in axes]
    if (array := array_of(spec)) is not None:
        return with_array(spec, array[tuple(spans)])
    return _redrawn(spec, tuple(kept if (place, axis) in starts else spec.shape[axis] for axis in axes))


def _redrawn(spec: InputSpec, shape: tuple[int, ...]) -> InputSpec:
    """An element that is set, and falls outside the new shape, moves to its start."""
    room = np.broadcast_to(0, shape)

    def fitted(index: str) -> str:
        try:
            room[parse_index(index)]
        except IndexError:
            return ", ".join("0" * len(shape)) or "..."
        return index

    if spec.source.kind in ("values", "file") and math.prod(shape) != math.prod(spec.shape):
        return spec
    return replace(spec, shape=shape, overrides=tuple((fitted(index), value) for index, value in spec.overrides))


def _squeezed(case: Case) -> Iterator[Case]:
    """A tensor keeps one axis, since a scalar often takes another path."""
    for group in _groups(case):
        by_input = dict(group)
        specs = {place: spec for place, spec in _tensors(case) if place in by_input and len(spec.shape) > 1}
        if _length(case, group[0]) != 1 or len(specs) < len(group):
            continue
        inputs = list(case.inputs)
        for place, spec in specs.items():
            shape = spec.shape[: by_input[place]] + spec.shape[by_input[place] + 1 :]
            array = array_of(spec)
            inputs[place] = _redrawn(spec, shape) if array is None else with_array(spec, array.reshape(shape))
        place, axis = group[0]
        for attrs in _without_axis(case.attrs, axis, len(specs[place].shape)):
            yield replace(case, inputs=tuple(inputs), attrs=attrs)


def _without_axis(attrs: Mapping[str, Any], axis: int, rank: int) -> Iterator[Mapping[str, Any]]:
    """Guesses at what the attributes become when an axis goes."""

    def moved(value: Any) -> Any:
        if isinstance(value, list):
            return [moved(item) for item in value if item not in (axis, axis - rank)]
        return value - (value > axis) + (value < axis - rank) if type(value) is int else value

    def thinned(value: Any) -> Any:
        # A list with one item, or with a begin and an end, for each of the last axes.
        for span in range(rank, 0, -1) if isinstance(value, list) else ():
            if len(value) in (span, 2 * span) and axis >= rank - span:
                return [item for at, item in enumerate(value) if at % span != axis - (rank - span)]
        return value

    naming_axes = {name for name in attrs if name in ("axis", "axes", "perm", "dim", "dims")}
    yield {name: moved(value) if name in naming_axes else value for name, value in attrs.items()}
    yield {name: moved(value) if name in naming_axes else thinned(value) for name, value in attrs.items()}
    yield attrs
