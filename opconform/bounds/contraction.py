"""Rules for einsum and the matrix products, all of which come down to contracting two operands."""

import math
import string
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from opconform.bounds.movement import move
from opconform.bounds.tracked import Tracked, Untraceable, lift_all, peak, rule
from opconform.core.dtypes import Array

# Below this many multiplications, planning a BLAS call costs more than it saves.
_WORTH_PLANNING = 100_000


def _contract(a: Tracked, a_axes: str, b: Tracked, b_axes: str, axes: str) -> Tracked:
    """Each label stands once in an operand, in at least two of the three, and for one length."""
    precision = a.precision
    lengths = dict(zip(a_axes + b_axes, a.shape + b.shape, strict=True))
    terms = math.prod(length for label, length in lengths.items() if label not in axes)
    product = partial(np.einsum, f"{a_axes},{b_axes}->{axes}", optimize=math.prod(lengths.values()) > _WORTH_PLANNING)
    in_range = a.in_range and b.in_range

    def finite(array: Array) -> Array:
        return array if in_range else np.where(np.isfinite(array), array, 0.0)

    value = product(a.value, b.value)
    a_size, b_size = finite(np.abs(a.value)), finite(np.abs(b.value))
    mass = product(a_size, b_size)
    error = mass * (terms * precision.accumulator + precision.product) + np.abs(value) * precision.step
    error = error + terms * precision.tiny
    if a.error is not None:
        error = error + product(finite(a.error), b_size + finite(b.bound))
    if b.error is not None:
        error = error + product(a_size, finite(b.error))
    if not (in_range and peak(mass + error) <= precision.huge):
        in_range = False
        reached = product(a.unreliable() * 1.0, np.ones(b.shape)) + product(np.ones(a.shape), b.unreliable() * 1.0)
        error = np.where((reached > 0) | (mass > precision.huge), np.inf, np.where(np.isfinite(value), error, 0.0))
    left, right = a.detached(), b.detached()
    return Tracked(value, error, precision, in_range).derived_from(
        [
            (a, lambda cotangent: _contract(cotangent, axes, right, b_axes, a_axes)),
            (b, lambda cotangent: _contract(cotangent, axes, left, a_axes, b_axes)),
        ]
    )


def _explicit(equation: str, operands: list[Tracked]) -> tuple[list[str], str]:
    """The labels of each operand and of the result, with letters in place of an ellipsis."""
    left, arrow, result = equation.replace(" ", "").partition("->")
    spare = "".join(letter for letter in string.ascii_letters if letter not in equation)
    widths = [x.ndim - len(term) + 3 if "..." in term else 0 for x, term in zip(operands, left.split(","), strict=True)]
    batch = spare[: max(widths)]
    terms = [term.replace("...", batch[len(batch) - n :]) for term, n in zip(left.split(","), widths, strict=True)]
    if not arrow:
        result = "..." + "".join(sorted(label for label, n in Counter(left).items() if n == 1 and label.isalpha()))
    return terms, result.replace("...", batch)


def _only(x: Tracked, labels: str, wanted: str) -> tuple[Tracked, str]:
    """Sum over the axes whose labels are not wanted."""
    unwanted = tuple(axis for axis, label in enumerate(labels) if label not in wanted)
    return x.sum(axis=unwanted) if unwanted else x, "".join(label for label in labels if label in wanted)


@rule("einsum")
def _einsum(equation: str, *arguments: Any, optimize: Any = False) -> Tracked:
    if not isinstance(equation, str):
        raise Untraceable("einsum with lists of axes")
    operands = lift_all(*arguments)
    # So that NumPy refuses a bad equation or clashing lengths, on small stand-ins that clash in the same way.
    ranks = {n: rank for rank, n in enumerate(sorted({1, *(n for x in operands for n in x.shape)} - {0}), 1)}
    np.einsum(equation, *(np.zeros([ranks.get(n, 0) for n in x.shape]) for x in operands), optimize=len(operands) > 2)
    terms, result = _explicit(equation, operands)
    lengths: dict[str, int] = {}
    for x, term in zip(operands, terms, strict=True):
        lengths.update({label: n for label, n in zip(term, x.shape, strict=True) if n != 1 or label not in lengths})

    pending = []
    for x, term in zip(operands, terms, strict=True):
        labels = "".join(dict.fromkeys(term))
        if labels != term:
            x = move(x, partial(np.einsum, f"{term}->{labels}"))
        shape = tuple(lengths[label] for label in labels)
        pending.append((x if x.shape == shape else move(x, partial(np.broadcast_to, shape=shape)), labels))

    total, labels = pending.pop(0)
    while pending:
        other, other_labels = pending.pop(0)
        later = result + "".join(term for _, term in pending)
        total, labels = _only(total, labels, later + other_labels)
        other, other_labels = _only(other, other_labels, later + labels)
        kept = "".join(label for label in dict.fromkeys(labels + other_labels) if label in later)
        total, labels = _contract(total, labels, other, other_labels, kept), kept
    total, labels = _only(total, labels, result)
    return total if labels == result else total.transpose([labels.index(label) for label in result])


@rule("matmul")
def _matmul(left: Any, right: Any) -> Tracked:
    a, b = lift_all(left, right)
    if not (a.ndim and b.ndim) or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"shapes {list(a.shape)} and {list(b.shape)} cannot be multiplied")
    rows, columns = "i" * (a.ndim > 1), "k" * (b.ndim > 1)
    return _einsum(f"...{rows}j,...j{columns}->...{rows}{columns}", a, b)


@rule("dot")
def _dot(left: Any, right: Any) -> Tracked:
    if not (1 <= np.ndim(right) <= 2 and np.ndim(left)):
        raise Untraceable("dot of tensors")
    return _matmul(left, right)


@rule("outer")
def _outer(left: Any, right: Any) -> Any:
    return np.reshape(left, (-1, 1)) * np.reshape(right, (1, -1))
