"""The losses of a classifier."""

import numpy as np

from opconform_numpy.kernels.softmax import log_softmax, log_softmax_backward
from opconform_numpy.table import Array, backward, forward


def _picks(x: Array, labels: Array, weights: Array | None, ignored: int | None) -> tuple[tuple[Array, ...], Array]:
    """The index of each counted sample's score, and its weight."""
    samples = np.nonzero(np.not_equal(labels, ignored) if ignored is not None else np.ones_like(labels))
    classes = labels[samples]
    shares = np.ones(len(classes), x.dtype) if weights is None else weights[classes]
    return (samples[0], classes, *samples[1:]), shares


@forward("negative_log_likelihood_loss")
def likelihood(x: Array, labels: Array, weights: Array | None, *, ignore_index: int | None, reduction: str) -> Array:
    index, shares = _picks(x, labels, weights, ignore_index)
    losses = np.zeros(labels.shape, x.dtype)
    losses[index[0], *index[2:]] = -x[index] * shares
    if reduction == "none":
        return losses
    return np.asarray(losses.sum() / (shares.sum() if reduction == "mean" else 1))


@backward("negative_log_likelihood_loss")
def likelihood_backward(
    cotangent: Array, x: Array, labels: Array, weights: Array | None, *, ignore_index: int | None, reduction: str
) -> Array:
    index, shares = _picks(x, labels, weights, ignore_index)
    flowing = cotangent[index[0], *index[2:]] if reduction == "none" else cotangent
    gradient = np.zeros_like(x)
    gradient[index] = -flowing * shares / (shares.sum() if reduction == "mean" else 1)
    return gradient


@forward("softmax_cross_entropy_loss")
def cross_entropy(
    x: Array, labels: Array, weights: Array | None, *, ignore_index: int | None, reduction: str
) -> tuple[Array, Array]:
    log_prob = log_softmax(x, axis=1)
    return likelihood(log_prob, labels, weights, ignore_index=ignore_index, reduction=reduction), log_prob


@backward("softmax_cross_entropy_loss")
def cross_entropy_backward(
    cotangent: Array, x: Array, labels: Array, weights: Array | None, *, ignore_index: int | None, reduction: str
) -> Array:
    by_log_prob = likelihood_backward(cotangent, x, labels, weights, ignore_index=ignore_index, reduction=reduction)
    return log_softmax_backward(by_log_prob, x, axis=1)
