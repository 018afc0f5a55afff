"""Convolutions, as one matrix product for each element of the kernel. Each is the other's backward pass."""

import math

import numpy as np

from opconform import Call
from opconform_numpy.sliding import Sliding, split_padding, steps_and_spans
from opconform_numpy.table import Array, backward, forward


def _images(x: Array, group: int) -> Array:
    """With axes for the image, the group, the channel within it, and the flattened position."""
    return x.reshape(len(x), group, x.shape[1] // group, math.prod(x.shape[2:]))


def _matrices(w: Array, group: int) -> Array:
    return w.reshape(group, len(w) // group, w.shape[1])


def _gather(x: Array, w: Array, sliding: Sliding, group: int) -> Array:
    padded = sliding.padded(x)
    total = sum(_matrices(w[element], group) @ _images(padded[met], group) for element, met in sliding.taps())
    return np.reshape(total, (len(x), len(w), *sliding.counts))


def _scatter(y: Array, w: Array, sliding: Sliding, group: int) -> Array:
    images = _images(y, group)
    total = sliding.padded(np.zeros((len(y), w.shape[1] * group, *sliding.lengths), y.dtype))
    for element, met in sliding.taps():
        total[met] += (_matrices(w[element], group).swapaxes(1, 2) @ images).reshape(total[met].shape)
    return sliding.unpadded(total)


def _filter_gradient(x: Array, y: Array, w: Array, sliding: Sliding, group: int) -> Array:
    padded, images, gradient = sliding.padded(x), _images(y, group), np.empty(w.shape, w.dtype)
    for element, met in sliding.taps():
        gradient[element] = (images @ _images(padded[met], group).swapaxes(2, 3)).sum(axis=0).reshape(w.shape[:2])
    return gradient


def _biased(y: Array, b: Array | None) -> Array:
    return y if b is None else y + np.expand_dims(b, tuple(range(1, y.ndim - 1)))


def _bias_gradient(cotangent: Array) -> Array:
    return np.asarray(cotangent.sum(axis=(0, *range(2, cotangent.ndim))))


@forward("conv", floats_only=True)
def conv(x: Array, w: Array, b: Array | None, *, group: int, call: Call) -> Array:
    return _biased(_gather(x, w, Sliding(x.shape[2:], w.shape[2:], call.attrs), group), b)


@backward("conv")
def conv_backward(cotangent: Array, x: Array, w: Array, b: Array | None, *, group: int, call: Call) -> list[Array]:
    sliding = Sliding(x.shape[2:], w.shape[2:], call.attrs)
    for_w = _filter_gradient(x, cotangent, w, sliding, group)
    return [_scatter(cotangent, w, sliding, group), for_w, _bias_gradient(cotangent)]


def _over_the_output(x: Array, w: Array, call: Call) -> Sliding:
    """The windows of the convolution that takes a transposed one's output back to the shape of x."""
    attrs, counts = call.attrs, np.array(x.shape[2:])
    strides, _, spans = steps_and_spans(w.shape[2:], attrs)
    uncut = (counts - 1) * strides + spans + (attrs["output_padding"] or 0)
    if attrs["output_shape"] or attrs["auto_pad"].startswith("SAME"):
        lengths = np.array(attrs["output_shape"] or counts * strides)
        begins, _ = split_padding(np.maximum(uncut - lengths, 0), attrs["auto_pad"])
    else:
        begins, ends = np.reshape(attrs["pads"] or [0] * 2 * len(counts), (2, -1))
        lengths = uncut - begins - ends
    return Sliding(lengths.tolist(), w.shape[2:], attrs, counts, begins)


@forward("conv_transpose", floats_only=True)
def conv_transpose(x: Array, w: Array, b: Array | None, *, group: int, call: Call) -> Array:
    return _biased(_scatter(x, w, _over_the_output(x, w, call), group), b)


@backward("conv_transpose")
def conv_transpose_backward(
    cotangent: Array, x: Array, w: Array, b: Array | None, *, group: int, call: Call
) -> list[Array]:
    sliding = _over_the_output(x, w, call)
    for_w = _filter_gradient(cotangent, x, w, sliding, group)
    return [_gather(cotangent, w, sliding, group), for_w, _bias_gradient(cotangent)]
