"""The losses of a classifier."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from opconform.bounds import of_repeated_terms
from opconform.core.case import Source
from opconform.core.dtypes import Array, float_format
from opconform.ops.catalogue.softmax import beside_infinity, log_softmax, minus_log_sum_exp
from opconform.ops.decorator import operator
from opconform.ops.definition import Input, Operator, Output, Rounded, Setting, Tensor
from opconform.ops.draft import Draft
from opconform.ops.families.edges import drawn
from opconform.ops.families.loss import CLASSIFICATION

Reduction = Literal["none", "sum", "mean"]


def _classes(setting: Setting) -> Source:
    return Source("integers", (0, max(next(iter(setting.shapes.values()))[1] - 1, 0)))


_LABELS = Input(
    dtype="int64",
    dtypes=("int32",),
    shape=lambda shapes, attrs: (scores := next(iter(shapes.values())))[:1] + scores[2:],
    domain=_classes,
)
# Frameworks treat class weights as constants.
_WEIGHTS = Input(shape=lambda shapes, attrs: next(iter(shapes.values()))[1:2], domain=(0.25, 2), differentiable=False)


def _shapes_agree(setting: Setting) -> None:
    (first, shape), *others = setting.shapes.items()
    if len(shape) < 2:
        raise ValueError(f"{first} has rank {len(shape)}, but needs at least 2")
    for (name, given), wanted in zip(others, (shape[:1] + shape[2:], shape[1:2]), strict=False):
        if given != wanted:
            raise ValueError(f"{name} has shape {list(given)}, but {first} of shape {list(shape)} needs {list(wanted)}")


def _counted(target: Array, ignore_index: int | None) -> tuple[Array, Array]:
    """Which samples count, and the classes with 0 for those that do not."""
    counts = np.full(target.shape, True) if ignore_index is None else target != ignore_index
    return counts, np.where(counts, target, 0)


def _mean_of_nothing(
    input: Array, target: Array, weight: Array | None = None, *, reduction: str, ignore_index: int | None
) -> bool:
    """A mean over weights that sum to 0, as when every target is ignored."""
    counts, classes = _counted(target, ignore_index)
    return reduction == "mean" and not (counts if weight is None else weight[classes[counts]]).sum()


@operator(
    inputs={"target": _LABELS, "weight": _WEIGHTS},
    family=CLASSIFICATION,
    validate=_shapes_agree,
    silent=_mean_of_nothing,
)
def negative_log_likelihood_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int | None = None,
    reduction: Reduction = "mean",
) -> Tensor:
    """Minus the weighted log-probability of each sample's class. Ignored samples do not count towards a mean."""
    counts, classes = _counted(target, ignore_index)
    if (outside := classes[(classes < 0) | (classes >= input.shape[1])]).size:
        raise ValueError(f"class {outside[0]} is outside [0, {input.shape[1]})")
    losses = -np.take_along_axis(input, classes[:, np.newaxis], 1).reshape(target.shape)
    losses = np.where(counts, losses if weight is None else losses * weight[classes], 0.0)
    if reduction == "none":
        return losses
    if reduction == "sum":
        return np.sum(losses)
    if weight is None:
        return np.sum(losses) / int(counts.sum())
    return np.sum(losses) / of_repeated_terms(np.sum(weight[classes[counts]]), classes[counts])


def _open_beside_infinity(
    scores: Array, labels: Array, weights: Array | None = None, *, reduction: str, ignore_index: int | None
) -> tuple[Tensor, Tensor]:
    """Whatever depends on a score beside +inf, as in softmax, and a mean over weights that sum to 0."""
    open_scores = beside_infinity(scores, axis=1)
    samples = open_scores.any(axis=1) & _counted(labels, ignore_index)[0]
    no_mean = _mean_of_nothing(scores, labels, weights, reduction=reduction, ignore_index=ignore_index)
    return samples if reduction == "none" else samples.any() or no_mean, open_scores


def _through_log_sum_exp(
    scores: Tensor,
    labels: Tensor,
    weights: Tensor | None,
    *,
    ignore_index: int | None,
    reduction: Reduction,
    setting: Setting,
) -> tuple[Tensor, Tensor]:
    """Fused kernels subtract the right class's score from the log-sum-exp, and keep that in float32 at least."""
    share = min(float_format("float32").roundoff / float_format(setting.dtype).roundoff, 1.0)
    log_prob = minus_log_sum_exp(scores, axis=1, share=share)
    loss = negative_log_likelihood_loss(log_prob, labels, weights, ignore_index=ignore_index, reduction=reduction)
    return loss, log_prob


def _with_log_prob(operator: Operator, dtype: str) -> Iterator[Draft]:
    for shape in ((7, 19), (2, 3, 4, 5)):
        yield Draft("log-prob", shape, {"ignore_index": 1}, {"scores": drawn("normal", (0, 30))}, outputs=2)


@operator(
    inputs={"labels": _LABELS, "weights": _WEIGHTS},
    outputs=("output", Output("log_prob", differentiable=False, optional=True)),
    accuracy=Rounded(also=[_through_log_sum_exp]),
    family=replace(CLASSIFICATION, masked=["scores"]),
    sweeps={"log_prob": _with_log_prob},
    validate=_shapes_agree,
    silent=_open_beside_infinity,
)
def softmax_cross_entropy_loss(
    scores: Tensor,
    labels: Tensor,
    weights: Tensor | None = None,
    *,
    ignore_index: int | None = None,
    reduction: Reduction = "mean",
) -> tuple[Tensor, Tensor]:
    """The negative log-likelihood loss of the log-softmax of the scores."""
    log_prob = log_softmax(scores, axis=1)
    loss = negative_log_likelihood_loss(log_prob, labels, weights, ignore_index=ignore_index, reduction=reduction)
    return loss, log_prob
