"""Compares an array with its expectation, in pieces small enough for the cache."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opconform.bounds.tracked import peak
from opconform.checks.expectation import Expectation
from opconform.core.dtypes import FLOATS, FORMATS, Array, Scalar, index_of, widen
from opconform.core.result import Mismatch

_PIECE = 2**15
_MISMATCHES_KEPT = 10


@dataclass(slots=True)
class Comparison:
    """`worst_ratio` is the largest error over allowance. An element is wrong where that is above 1."""

    judged: int
    unjudged: int
    worst_ratio: float
    wrong: int
    worst: tuple[Mismatch, ...]


@dataclass(frozen=True)
class Piece:
    """A run of elements from `start`, in row-major order, with their errors over allowance."""

    start: int
    got: Array
    expected: Array
    allowance: Array | None
    ratios: Array


def pieces(got: Array, expectation: Expectation) -> Iterator[Piece]:
    flat, values = got.reshape(-1), expectation.values.reshape(-1)
    allowances = None if expectation.allowance is None else expectation.allowance.reshape(-1)
    for start in range(0, flat.size, _PIECE):
        span = slice(start, start + _PIECE)
        allowance = None if allowances is None else allowances[span]
        if allowance is None and flat.dtype == values.dtype and flat[span].tobytes() == values[span].tobytes():
            continue
        a, b = widen(flat[span]), widen(values[span])
        with np.errstate(all="ignore"):
            ratios = (
                _float_ratios(a, b, allowance, expectation)
                if expectation.dtype in FLOATS
                else _integer_ratios(a, b, allowance)
            )
        yield Piece(start, a, b, allowance, ratios)


def compare(got: Array, expectation: Expectation) -> Comparison:
    """`got` must have the expected shape and dtype."""
    if (ratio := _ratio_of_plain_pass(got, expectation)) is not None:
        return Comparison(got.size, 0, ratio, 0, ())
    unjudged, wrong, worst_ratio = 0, 0, 0.0
    worst: list[Mismatch] = []
    for piece in pieces(got, expectation):
        if piece.allowance is not None and piece.allowance.max() == math.inf:
            unjudged += int(np.count_nonzero(piece.allowance == math.inf))
        highest = float(piece.ratios.max())
        worst_ratio = max(worst_ratio, highest)
        if highest > 1:
            wrong += int(np.count_nonzero(piece.ratios > 1))
            if len(worst) < _MISMATCHES_KEPT or highest > worst[-1].ratio:
                worst = sorted([*worst, *_mismatches(piece, got.shape)], key=lambda it: -it.ratio)[:_MISMATCHES_KEPT]
    return Comparison(got.size - unjudged, unjudged, worst_ratio, wrong, tuple(worst))


@np.errstate(all="ignore")
def _ratio_of_plain_pass(got: Array, expectation: Expectation) -> float | None:
    """A short cut for the commonest result: a few finite floats, all judged and all within their allowances."""
    values, allowance = expectation.values, expectation.allowance
    if allowance is None or got.size > _PIECE or values.dtype != np.float64 or expectation.signed_zeros:
        return None
    # NumPy takes longer to subtract across dtypes than to convert and then subtract.
    ratio = peak(np.abs(got.astype(np.float64) - values) / allowance)
    return ratio if ratio <= 1 and peak(allowance) < math.inf else None


def _mismatches(piece: Piece, shape: tuple[int, ...]) -> Iterator[Mismatch]:
    places = np.flatnonzero(piece.ratios > 1)
    for place in places[np.argsort(-piece.ratios[places], kind="stable")[:_MISMATCHES_KEPT]]:
        index = index_of(piece.start + place, shape)
        allowance = 0.0 if piece.allowance is None else float(piece.allowance[place])
        got, expected = _element(piece.got, place), _element(piece.expected, place)
        yield Mismatch(index, got, expected, allowance, float(piece.ratios[place]))


def _element(array: Array, place: int) -> Scalar:
    """A bool that is neither 0 nor 1 is shown as its byte."""
    is_malformed = array.dtype == bool and array.view(np.uint8)[place] > 1
    value: Scalar = (array.view(np.uint8) if is_malformed else array)[place].item()
    return value


def _float_ratios(got: Array, expected: Array, allowance: Array | None, expectation: Expectation) -> Array:
    ratios: Array = np.abs(got - expected)
    ratios /= 0.0 if allowance is None else allowance
    if ratios.max() < math.inf and not expectation.signed_zeros:
        return ratios
    equal = (got == expected) | (np.isnan(got) & np.isnan(expected))
    if expectation.signed_zeros:
        equal &= (np.signbit(got) == np.signbit(expected)) | np.isnan(expected)
    if allowance is not None:
        # An infinity is right where a value within the allowance would be stored as one.
        limits = FORMATS[expectation.dtype]
        headroom = limits.largest - np.sign(got) * expected + limits.spacing(np.asarray(limits.largest)) / 2
        equal |= (np.isinf(got) & (headroom <= allowance)) | (allowance == math.inf)
    return np.where(equal, 0.0, np.where(np.isnan(ratios), math.inf, ratios))


def _integer_ratios(got: Array, expected: Array, allowance: Array | None) -> Array:
    if got.dtype == bool:
        # A vector comparison's mask of 255 is no bool: C, and a sum of them, expect 1.
        got, expected = got.view(np.uint8), expected.view(np.uint8)
    # The difference of two 64-bit integers always fits the unsigned type, and float64 could not tell them apart.
    distance = np.maximum(got, expected).astype(np.uint64) - np.minimum(got, expected).astype(np.uint64)
    return np.where(distance == 0, 0.0, distance / (0.0 if allowance is None else allowance))
