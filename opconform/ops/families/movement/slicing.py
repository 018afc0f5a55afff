"""The geometry of operators that cut, repeat or mask a tensor."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from opconform.core.dtypes import Shape
from opconform.ops.draft import Draft
from opconform.ops.families.edges import LONG, drawn
from opconform.ops.families.movement.data import EMPTY_BLOCKS, INT32_MAX, INT64_MAX, INT64_MIN, moving, on
from opconform.ops.families.tiles import (
    PAST_16_BITS,
)

_BLOCK = (4, 5, 6)


def _line(name: str, start: int, end: int, step: int, shape: Shape = (3, 7), axis: int = 1) -> Draft:
    return on(name, shape, starts=[start], ends=[end], axes=[axis], steps=[step])


def _slices() -> Iterator[Draft]:
    for start, end, step in ((1, 5, 1), (-5, -1, 1), (0, 7, 2), (1, 7, 3), (2, 3, 1), (0, 7, 7), (1, 6, 50)):
        yield _line("forward", start, end, step)
    for start, end, step in ((5, 1, -1), (-1, -8, -1), (6, 0, -2), (-2, -7, -3), (0, -8, -1), (6, 0, -50)):
        yield _line("backward", start, end, step)
    for start, end, step in ((-50, 50, 1), (-8, 8, 2), (50, -50, -1), (7, 2, -2), (3, -9, -1)):
        yield _line("clamped", start, end, step)
    # Python gives nothing here. The standard clamps the start to the first element.
    yield _line("backward-from-before-the-start", -50, -50, -1)
    for end in (INT32_MAX, INT64_MAX, 2**32 + 3):
        yield _line("far-end", 1, end, 2)
        yield _line("far-end", end, -end - 1, -2)
    yield _line("far-start", INT64_MIN, INT64_MAX, 1)
    for step in (INT32_MAX, 2**32 + 1, INT64_MAX):
        yield _line("far-step", 2, 7, step)
        yield _line("far-step", 5, INT64_MIN, -step)
    yield from (_line("axis", 3, 0, -2, _BLOCK, axis) for axis in (0, 1, -1, -3))
    yield on("default-axes", _BLOCK, starts=[1, 0, 2], ends=[3, 4, -1])
    yield on("default-axes", _BLOCK, starts=[3, 0, 5], ends=[0, 5, 0], steps=[-1, 2, -2])
    yield on("leading-axes", _BLOCK, starts=[1, 2], ends=[3, 4])
    yield on("unordered-axes", _BLOCK, starts=[1, 3, 0], ends=[6, 0, 4], axes=[-1, 0, 1], steps=[2, -1, 3])
    yield on("whole", _BLOCK, starts=[0, 0], ends=[4, 6], axes=[0, 2])
    yield on("mirrored", _BLOCK, starts=[-1] * 3, ends=[INT64_MIN] * 3, steps=[-1] * 3)
    yield _line("mirrored", -1, INT64_MIN, -1, (3, 1, 4))
    yield on("rank", (2, 3, 2, 3, 2, 3, 2), starts=[1, 2], ends=[3, -4], axes=[1, 5], steps=[1, -2])


def _empty_slices() -> Iterator[Draft]:
    for start, end, step in ((3, 3, 1), (5, 2, 1), (2, 5, -1), (7, 9, 1), (50, 60, 2), (0, -50, 1), (6, -1, -1)):
        yield _line("empty-range", start, end, step)
    yield from (_line("backward-to-far-end", 4, end, -1) for end in (50, INT32_MAX, INT64_MAX))
    for shape in EMPTY_BLOCKS:
        yield _line("empty", 0, 2, 1, shape)
        yield _line("empty-backward", -1, INT64_MIN, -1, shape)


SLICE = moving(
    "slice",
    typical=[
        on("stepped", (5, 6, 19), starts=[4, 1], ends=[0, 18], axes=[0, 2], steps=[-1, 2]),
        on("box", (5, 6, 7), starts=[1, 2], ends=[4, -1], axes=[0, 1]),
    ],
    geometry=_slices,
    empty=_empty_slices,
    tails=lambda length: [
        _line("tail", 1, length + 1, 1, (2, length + 2)),
        _line("tail-backward", -1, INT64_MIN, -1, (length,), 0),
    ],
    tiles=[lambda n: _line("stepped", 1, 2 * n + 1, 2, (2, 2 * n + 1)), lambda n: _line("rows", 3, 0, -1, (n, 5))],
    offsets=[_line("offsets", 1, -2, 1, PAST_16_BITS), _line("far", 2**16 + 1, LONG, 3, (LONG,), 0)],
)


def _splits() -> Iterator[Draft]:
    for axis in range(-3, 3):
        yield on("axis", _BLOCK, split=[1, _BLOCK[axis] - 3, 2], axis=axis)
    yield on("default-axis", _BLOCK, num_outputs=2)
    for length, count in ((6, 1), (6, 3), (6, 6), (7, 2), (7, 4), (10, 4), (10, 3), (33, 33), (139, 70)):
        yield on("count", (2, length, 3), num_outputs=count, axis=1)
    yield on("whole", (7,), split=[7])
    yield on("first-and-last-alike", (2, 8), split=[2, 3, 1, 2], axis=1)


def _empty_splits() -> Iterator[Draft]:
    for split in ([2, 0, 3], [0, 5], [5, 0]):
        yield from (on("empty-part", (5, 5), split=split, axis=axis) for axis in (1, 0))
    yield on("empty-last-share", (2, 6), num_outputs=4, axis=1)
    yield on("more-shares-than-elements", (2, 2), num_outputs=3, axis=1)
    yield on("empty-axis", (2, 0), split=[0, 0], axis=1)
    yield on("empty-axis-shares", (2, 0), num_outputs=2, axis=1)
    yield on("empty", (0, 5), split=[2, 3], axis=1)
    yield on("empty", (5, 0), num_outputs=2, axis=0)


SPLIT = moving(
    "split",
    typical=[on("typical", (3, 9, 5), split=[2, 4, 3], axis=1)],
    geometry=_splits,
    empty=_empty_splits,
    tails=lambda length: [on("tail", (2, length + 3), split=[3, length], axis=-1)],
    tiles=[
        lambda n: on("parts", (2, 3 * n), num_outputs=3, axis=1),
        lambda n: on("rows", (n, 5), split=[2, 3], axis=1),
    ],
    offsets=[on("offsets", PAST_16_BITS, split=[35, PAST_16_BITS[1] - 35], axis=1)],
)


def _tilings() -> Iterator[Draft]:
    for repeats in ([1, 1, 1], [3, 1, 1], [1, 3, 1], [1, 1, 3], [2, 3, 1], [2, 1, 3], [1, 2, 3]):
        yield on("repeats", (2, 3, 4), repeats=repeats)
        yield on("unit-axes", (1, 3, 1), repeats=repeats)
    yield on("batch", (3, 1, 4), repeats=[2, 3, 1])
    yield on("rank", (2, 1, 2, 1, 2, 1, 2), repeats=[1, 2, 2, 1, 1, 3, 2])
    yield on("scalar", (), repeats=[])


def _empty_tilings() -> Iterator[Draft]:
    yield from (on("no-repeats", (2, 3), repeats=repeats) for repeats in ([2, 0], [0, 2], [0, 0]))
    yield from (on("empty", shape, repeats=[2, 2, 2]) for shape in EMPTY_BLOCKS)


TILE = moving(
    "tile",
    typical=[on("typical", (3, 4, 5), repeats=[2, 1, 3]), on("outer", (1, 7, 9), repeats=[3, 1, 1])],
    geometry=_tilings,
    empty=_empty_tilings,
    tails=lambda length: [on("tail", (length,), repeats=[2]), on("many", (2,), repeats=[length])],
    tiles=[lambda n: on("rows", (n, 3), repeats=[2, 2]), lambda n: on("repeats", (3, 8), repeats=[n, 1])],
    offsets=[on("offsets", PAST_16_BITS, repeats=[1, 2])],
)


def _expansions() -> Iterator[Draft]:
    for shape in ([2, 3, 4], [1, 3, 4], [2, 1, 1], [4], [5, 2, 3, 4], [1, 1, 1, 1, 1], [1, 3, 1], []):
        yield on("shape", (1, 3, 1), shape=shape)
    yield on("both-ways", (2, 1, 3, 1), shape=[4, 1, 5])
    yield on("rank", (2, 1, 2, 1, 2, 1, 2), shape=[2, 2, 3, 2, 2, 2, 3, 2])
    yield from (on("scalar", (), shape=shape) for shape in ([], [1], [3, 4]))


def _empty_expansions() -> Iterator[Draft]:
    yield from (on("to-empty", (1, 3, 1), shape=shape) for shape in ([0, 3, 2], [2, 3, 0], [0, 1, 1, 1]))
    yield on("to-empty", (), shape=[0])
    yield from (on("empty", (1, 0, 1), shape=shape) for shape in ([2, 1, 3], [2, 0, 3], [1]))


EXPAND = moving(
    "expand",
    typical=[on("typical", (7, 1, 9), shape=[2, 7, 3, 9]), on("inner", (61, 1), shape=[5])],
    geometry=_expansions,
    empty=_empty_expansions,
    tails=lambda length: [on("tail", (2, 1), shape=[length]), on("rows", (1, 2), shape=[length, 1])],
    tiles=[
        lambda n: on("rows", (1, 24), shape=[n, 1]),
        lambda n: on("columns", (24, 1), shape=[n]),
        lambda n: on("kept", (n, 1), shape=[3]),
    ],
    offsets=[on("offsets", (67, 1, 1032), shape=[2, 1])],
)


def _triangles() -> Iterator[Draft]:
    for upper in (0, 1):
        for shape in ((3, 6), (6, 3)):
            yield from (on("diagonal", shape, upper=upper, k=k) for k in (-6, -3, -2, 0, 2, 3, 5))
        yield from (on("line", shape, upper=upper) for shape in ((1, 1), (1, 5), (5, 1)))
        yield on("batch", (2, 1, 3, 4, 4), upper=upper, k=-1)
        yield from (on("far-diagonal", (3, 4), upper=upper, k=k) for k in (2**32 + 1, -(2**32) - 1))
        yield from (on("farthest-diagonal", (3, 4), upper=upper, k=k) for k in (INT64_MIN, INT64_MAX))


TRILU = moving(
    "trilu",
    typical=[on("upper", (2, 7, 9)), on("lower", (2, 9, 7), upper=0, k=1)],
    geometry=_triangles,
    empty=lambda: (on("empty", shape, upper=upper) for shape in EMPTY_BLOCKS for upper in (0, 1)),
    tails=lambda length: [on("tail", (2, length), k=length // 2)],
    tiles=[
        lambda n: on("rows", (n, 5), upper=0, k=5 - n),
        lambda n: on("columns", (5, n), k=n - 5),
        lambda n: on("batch", (n, 2, 3)),
    ],
    offsets=[on("offsets", (264, 259), upper=upper) for upper in (0, 1)],
)


def _sequences(name: str, shape: Shape, lens: Sequence[int], time_axis: int = 0) -> Draft:
    draft = on(name, shape, batch_axis=1 - time_axis, time_axis=time_axis)
    return replace(draft, inputs={"sequence_lens": drawn("cycle", lens)})


def _reversals() -> Iterator[Draft]:
    for time_axis in (0, 1):
        yield _sequences("every-length", (5, 5), range(1, 6), time_axis)
        yield _sequences("whole", (4, 4, 3), [4], time_axis)
        yield _sequences("rank", (3, 4, 2, 1, 3), [2, 3, 1], time_axis)
        yield _sequences("single", (1, 1), [1], time_axis)
        yield _sequences("zero-length", (4, 4, 2), [3, 0, 4, 0], time_axis)
        yield _sequences("zero-lengths", (3, 3), [0], time_axis)


REVERSE_SEQUENCE = moving(
    "reverse sequence",
    typical=[_sequences("time-first", (6, 4, 5), [6, 1, 4, 3]), _sequences("batch-first", (4, 19), [19, 2, 8], 1)],
    geometry=_reversals,
    empty=lambda: (_sequences("empty", shape, [shape[0]]) for shape in EMPTY_BLOCKS[::-1]),
    tails=lambda length: [_sequences("tail", (length, 2), [length, (length + 1) // 2])],
    tiles=[
        lambda n: _sequences("time", (2, n), [n, n // 2 + 1], 1),
        lambda n: _sequences("batch", (3, n), [3, 1, 2, 3, 2]),
        lambda n: _sequences("inner", (3, 2, n), [3, 2]),
    ],
    offsets=[_sequences("offsets", (264, 4, 67), [264, 1, 131, 259])],
)
