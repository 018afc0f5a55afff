"""Rules for einsum and the matrix products, all of which come down to contracting two operands."""

import math
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from opconform.bounds.movement import move
from opconform.bounds.products import Product, bilinear
from opconform.bounds.tracked import Tracked, Untraceable, lift_all, rule
from opconform.core.dtypes import Array


def _contract(a: Tracked, a_axes: str, b: Tracked, b_axes: str, axes: str) -> Tracked:
    """Each label stands once in an operand, in at least two of the three, and for one length."""
    lengths = dict(zip(a_axes + b_axes, a.shape + b.shape, strict=True))
    adjoints = _product(axes, b_axes, a_axes, lengths), _product(axes, a_axes, b_axes, lengths)
    result: Tracked = bilinear(a, b, _product(a_axes, b_axes, axes, lengths), adjoints)
    return result


def _product(a_axes: str, b_axes: str, axes: str, lengths: Mapping[str, int]) -> Product:
    """A contraction as one batched matrix product, which NumPy's einsum would not hand to BLAS."""

    def size(labels: str) -> int:
        return math.prod(lengths[label] for label in labels)

    def matrices(array: Array, labels: str, *groups: str) -> Array:
        return array.transpose([labels.index(label) for label in "".join(groups)]).reshape([*map(size, groups)])

    def apply(a: Array, b: Array) -> Array:
        batch = "".join(label for label in axes if label in a_axes and label in b_axes)
        rows, columns = ("".join(label for label in axes if label not in other) for other in (b_axes, a_axes))
        product = matrices(a, a_axes, batch, rows, summed) @ matrices(b, b_axes, batch, summed, columns)
        order = batch + rows + columns
        return product.reshape([lengths[label] for label in order]).transpose([order.index(label) for label in axes])

    summed = "".join(label for label in a_axes if label not in axes)
    return Product(apply, size(summed))


def explicit_labels(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """The labels of each operand and of the result, with letters in place of an ellipsis."""
    left, arrow, result = equation.replace(" ", "").partition("->")
    spare = "".join(letter for letter in string.ascii_letters if letter not in equation)
    widths = [rank - len(term) + 3 if "..." in term else 0 for rank, term in zip(ranks, left.split(","), strict=True)]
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
    terms, result = explicit_labels(equation, [x.ndim for x in operands])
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
