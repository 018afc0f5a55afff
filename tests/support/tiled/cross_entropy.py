"""softmax_cross_entropy_loss, with an online softmax over blocks of the classes."""

import numpy as np

from .arithmetic import rounded, rounding, tiled_sum
from .softmax import WIDE_BLOCK, online_statistics


def _log_probabilities(call, variant, x, for_backward=False):
    """Of scores with the classes as their last axis."""
    loaded = x
    if variant == "cross-entropy-zero-padding":
        loaded = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % WIDE_BLOCK)])
    shift, total = online_statistics(loaded, WIDE_BLOCK, guarded=variant != "cross-entropy-leading-masked-block")
    if variant == "cross-entropy-16-bit-logsumexp" and for_backward and call.dtype.itemsize == 2:
        return x - rounded(shift + np.log(total), call.dtype)
    log_prob = x - shift - np.log(total)
    return rounded(log_prob, call.dtype) if variant == "cross-entropy-rounded-log-probabilities" else log_prob


def _targets(call, variant, labels, weights, dtype):
    """Which samples count, the index of each one's score, its weight, and what divides the loss."""
    ignored = call.attrs["ignore_index"]
    counted = np.full(labels.shape, True) if ignored is None else labels != ignored
    classes = labels[counted]
    if variant == "cross-entropy-int16-labels":
        classes = classes.astype(np.int16)
    shares = np.ones(len(classes), dtype) if weights is None else weights[classes]
    divisor = tiled_sum(shares, 256)[0] if call.attrs["reduction"] == "mean" else 1
    return counted, (*np.nonzero(counted), classes), shares, divisor


def forward(call, variant, scores, labels, weights=None):
    log_prob = _log_probabilities(call, variant, np.moveaxis(scores, 1, -1))
    counted, index, shares, divisor = _targets(call, variant, labels, weights, scores.dtype)
    loss = np.zeros(labels.shape, scores.dtype)
    loss[counted] = -log_prob[index] * shares
    if call.attrs["reduction"] != "none":
        loss = tiled_sum(loss.ravel(), 256)[0] / divisor
    return loss, np.moveaxis(log_prob, -1, 1)


def backward(call, variant, dy, scores, labels, weights=None):
    log_prob = _log_probabilities(call, variant, np.moveaxis(scores, 1, -1), for_backward=True)
    counted, index, shares, divisor = _targets(call, variant, labels, weights, scores.dtype)
    # Two kernels also pass the gradient of the log-probabilities through memory.
    store = rounding(call.dtype, variant == "cross-entropy-rounded-log-probabilities")
    pull = store(np.broadcast_to(dy, labels.shape)[counted] * shares / divisor)
    dx = np.zeros_like(log_prob)
    dx[counted] = np.exp(log_prob[counted]) * pull[:, None]
    dx[index] -= pull
    return [np.moveaxis(dx, -1, 1)]
