"""The geometry of operators that give all of a tensor's elements another shape or order, or report the shape."""

import itertools
from collections.abc import Iterator

from opconform.ops.definition import Family
from opconform.ops.draft import Draft
from opconform.ops.families.movement.data import EMPTY_BLOCKS, INT64_MAX, INT64_MIN, moving, on
from opconform.ops.families.tiles import (
    PAST_16_BITS,
)

_BLOCK = (2, 3, 4, 5)
_EMPTIES = (*EMPTY_BLOCKS, (0,))


def _reshapes() -> Iterator[Draft]:
    for shape in ([120], [-1], [5, -1, 2], [-1, 1, 1], [1, 2, 1, 3, 2, 2, 5, 1], list(_BLOCK)):
        yield on("shape", _BLOCK, shape=shape)
    for shape in ([0, -1], [-1, 0, 2], [0, 0, 0, 0], [3, 2, 0, 5, 1]):
        yield on("copied-length", _BLOCK, shape=shape)
    yield on("allowzero", _BLOCK, shape=[-1, 8], allowzero=1)
    for given, shape in (((), []), ((), [1, 1]), ((), [-1]), ((1, 1), [])):
        yield on("scalar", given, shape=shape)


def _empty_reshapes() -> Iterator[Draft]:
    for shape in ([3, 4, 0], [0], [0, 0], [7, 0, 9, 2]):
        yield on("empty", (0, 3, 4), shape=shape, allowzero=1)
    yield on("empty-copied", (0, 3, 4), shape=[0, 12])
    yield on("empty-copied", (2, 0, 4), shape=[0, 0, 7])
    yield on("empty-inferred", (0, 3, 4), shape=[-1, 6])
    yield on("empty-inferred", (2, 3, 0), shape=[0, -1])


RESHAPE = moving(
    "reshape",
    typical=[on("typical", _BLOCK, shape=[4, -1, 3])],
    geometry=_reshapes,
    empty=_empty_reshapes,
    offsets=[on("offsets", PAST_16_BITS, shape=[-1, 8])],
)


def _flattenings() -> Iterator[Draft]:
    yield from (on("axis", _BLOCK, axis=axis) for axis in range(-4, 5))
    yield from (on("vector", (7,), axis=axis) for axis in (-1, 0, 1))
    yield on("scalar", (), axis=0)


FLATTEN = moving(
    "flatten",
    typical=[on("typical", _BLOCK)],
    geometry=_flattenings,
    offsets=[on("offsets", (33, 35, 67), axis=2)],
    empty=lambda: (on("empty", shape, axis=axis) for shape in EMPTY_BLOCKS for axis in (1, 0, -1, 3)),
)


def _squeezes() -> Iterator[Draft]:
    for axes in ([0], [-1], [2], [4, 0], [-3, 0, -1], [-5]):
        yield on("axes", (1, 3, 1, 4, 1), axes=axes)
    yield on("no-axes", (1, 3, 1, 4, 1), axes=[])
    yield from (on("all", shape) for shape in ((1, 3, 1, 4, 1), (2, 3), (1, 1), ()))
    yield on("scalar", (1,), axes=[-1])


SQUEEZE = moving(
    "squeeze",
    typical=[on("typical", (5, 1, 4, 1, 6), axes=[-2])],
    geometry=_squeezes,
    empty=lambda: (on("empty", (1, 0, 3)), on("empty", (0, 1)), on("empty", (1, 0, 1), axes=[-1])),
)


def _unsqueezes() -> Iterator[Draft]:
    for axes in ([0], [1], [2], [-1], [-3], [3, 0], [2, 3], [-1, -2], [4, -4, 2], [-4, -1], [5, 4, 1, 0]):
        yield on("axes", (3, 4), axes=axes)
    yield on("no-axes", (3, 4), axes=[])
    yield from (on("scalar", (), axes=axes) for axes in ([0], [-1], [1, 0]))


UNSQUEEZE = moving(
    "unsqueeze",
    typical=[on("typical", _BLOCK, axes=[-2, 1])],
    geometry=_unsqueezes,
    empty=lambda: (on("empty", shape, axes=[1]) for shape in _EMPTIES),
)

COPY = moving(
    "copy",
    typical=[on("typical", _BLOCK)],
    geometry=lambda: (on("shape", shape) for shape in ((), (1,), (2, 1, 3, 1, 2, 2, 1, 2))),
    empty=lambda: (on("empty", shape) for shape in _EMPTIES),
    tails=lambda length: [on("tail", (length,))],
)


def _shape_ranges() -> Iterator[Draft]:
    for start in (-9, -4, -1, 1, 4, 9):
        yield on("start", _BLOCK, start=start)
    for end in (-9, -4, -1, 0, 2, 4, 9):
        yield on("end", _BLOCK, end=end)
    for start, end in ((1, 3), (-3, -1), (3, 1), (-1, 1), (2, 2), (INT64_MIN, INT64_MAX), (1, 2**32 + 2)):
        yield on("range", _BLOCK, start=start, end=end)
    yield on("scalar", ())
    yield on("scalar", (), start=-1, end=1)


SHAPE = moving(
    "shape",
    typical=[on("typical", _BLOCK)],
    geometry=_shape_ranges,
    empty=lambda: (on("empty", shape) for shape in (*_EMPTIES, (2**24 + 1, 0))),
)


def _permutations() -> Iterator[Draft]:
    for perm in itertools.permutations(range(4)):
        yield on("perm", _BLOCK, perm=perm)
    for perm in itertools.permutations(range(3)):
        yield on("cube", (4, 4, 4), perm=perm)
    # Moving only axes of length 1 is a reshape, which kernels look out for.
    for perm in ((1, 0, 3, 2), (2, 1, 0, 3), (0, 3, 2, 1), (3, 0, 1, 2)):
        yield on("unit-axes", (1, 5, 1, 3), perm=perm)
    yield on("rank", (2, 3, 2, 2, 3, 2), perm=(5, 0, 3, 4, 1, 2))
    yield on("rank", (2, 2, 3, 2, 1, 2, 3, 2), perm=(1, 7, 0, 3, 2, 6, 4, 5))
    yield from (on("reversed-axes", shape) for shape in ((), (7,), (3, 5), _BLOCK))
    yield from (on("tiles", shape) for shape in ((16, 16), (64, 32), (65, 129)))


TRANSPOSE = moving(
    "transpose",
    typical=[
        on("channels-first", (2, 5, 7, 19), perm=(0, 3, 1, 2)),
        on("channels-last", (2, 19, 5, 7), perm=(0, 2, 3, 1)),
        on("heads", (2, 5, 3, 4), perm=(0, 2, 1, 3)),
        on("scrambled", _BLOCK, perm=(3, 1, 0, 2)),
    ],
    geometry=_permutations,
    empty=lambda: (on("empty", shape, perm=perm) for shape in EMPTY_BLOCKS for perm in ((2, 0, 1), (1, 0, 2))),
    tails=lambda length: [on("tail-columns", (3, length)), on("tail-rows", (length, 2))],
    tiles=[
        lambda n: on("columns", (35, n)),
        lambda n: on("rows", (n, 35)),
        lambda n: on("batch", (n, 2, 3), perm=(0, 2, 1)),
        lambda n: on("heads", (1, n, 3, 4), perm=(0, 2, 1, 3)),
    ],
    offsets=[on("offsets", (264, 259)), on("offsets", (2, 72, 23, 21), perm=(0, 2, 3, 1))],
)


def blocks(*, into_depth: bool) -> Family:
    """For space_to_depth or its inverse."""

    def draft(name: str, batch: int, depth: int, height: int, width: int, size: int, mode: str) -> Draft:
        shape = (depth, height * size, width * size) if into_depth else (depth * size**2, height, width)
        return on(name, (batch, *shape), blocksize=size, mode=mode)

    def geometry() -> Iterator[Draft]:
        for mode in ("DCR", "CRD"):
            yield from (draft("blocksize", 2, 3, 2, 3, size, mode) for size in (1, 2, 3, 4))
            yield draft("one-channel", 1, 1, 3, 2, 2, mode)
            yield draft("one-block", 2, 5, 1, 1, 3, mode)
            yield draft("cube", 2, 2, 2, 2, 2, mode)

    def empty() -> Iterator[Draft]:
        yield draft("empty-batch", 0, 2, 2, 3, 2, "DCR")
        yield draft("empty-depth", 2, 0, 2, 3, 2, "DCR")
        yield draft("empty-height", 2, 2, 0, 3, 2, "DCR")
        yield draft("empty-width", 2, 2, 2, 0, 2, "CRD")

    return moving(
        "blocks",
        typical=[draft("typical", 2, 3, 2, 5, 2, mode) for mode in ("DCR", "CRD")],
        geometry=geometry,
        empty=empty,
        tails=lambda length: [draft("tail", 1, 1, 1, length, 2, "DCR")],
        tiles=[lambda n: draft("depth", 1, n, 1, 2, 2, "CRD"), lambda n: draft("height", 1, 2, n, 1, 2, "DCR")],
        offsets=[draft("offsets", 2, 8, 33, 35, 2, "CRD")],
    )
