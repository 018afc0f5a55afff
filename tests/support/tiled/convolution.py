"""conv as an implicit matrix product. A tap is one input channel at one element of the kernel."""

import itertools
import math

import numpy as np

from .arithmetic import as_rows, rounded, rounding, tiled_product, tiled_sum


class Windows:
    """Where each element of the kernel meets the padded input."""

    def __init__(self, x, w, attrs):
        lengths, kernel, rank = np.array(x.shape[2:]), np.array(w.shape[2:]), x.ndim - 2
        strides, dilations = (np.array(attrs[name] or [1] * rank) for name in ("strides", "dilations"))
        spans = (kernel - 1) * dilations + 1
        before, after = np.reshape(attrs["pads"] or [0] * 2 * rank, (2, rank))
        if attrs["auto_pad"].startswith("SAME"):
            padding = np.maximum((lengths - 1) // strides * strides + spans - lengths, 0)
            before = (padding + (attrs["auto_pad"] == "SAME_LOWER")) // 2
            after = padding - before
        self.group = attrs["group"]
        self.counts = (before + lengths + after - spans) // strides + 1
        self.padded_shape = (*x.shape[:2], *(before + lengths + after))
        self.interior = (..., *map(slice, before, before + lengths))
        starts = [element * dilations for element in itertools.product(*map(range, kernel))]
        self.slices = [(..., *map(slice, start, start + self.counts * strides, strides)) for start in starts]

    def im2col(self, x):
        """Axes for the image, the group, the tap and the output's position."""
        padded = np.zeros(self.padded_shape, x.dtype)
        padded[self.interior] = x
        columns = np.stack([padded[met] for met in self.slices], axis=2)
        return columns.reshape(len(x), self.group, x.shape[1] // self.group * len(self.slices), math.prod(self.counts))

    def col2im(self, columns):
        padded = np.zeros(self.padded_shape, columns.dtype)
        columns = columns.reshape(*padded.shape[:2], len(self.slices), *self.counts)
        for element, met in enumerate(self.slices):
            padded[met] += columns[:, :, element]
        return padded[self.interior]


def _filters(w, group):
    return w.reshape(group, len(w) // group, math.prod(w.shape[1:]))


def forward(call, variant, x, w, b=None):
    windows = Windows(x, w, call.attrs)
    carry = rounding(call.dtype, variant == "conv-16-bit-partial-sums")
    y = tiled_product(_filters(w, windows.group), windows.im2col(x), carry).reshape(len(x), len(w), *windows.counts)
    if b is None:
        return [y]
    if variant == "conv-rounded-before-bias":
        y = rounded(y, call.dtype)
    if variant == "conv-first-tile-bias":
        b = b[np.arange(len(b)) % 64]
    return [y + b.reshape(len(b), *[1] * (x.ndim - 2))]


def backward(call, variant, dy, x, w, b=None):
    windows = Windows(x, w, call.attrs)
    filters, columns = _filters(w, windows.group), windows.im2col(x)
    grouped = dy.reshape(len(x), *filters.shape[:2], columns.shape[-1])
    dx = windows.col2im(tiled_product(filters.mT, grouped))
    dw = tiled_product(grouped, columns.mT).sum(0).reshape(w.shape)
    return dx, dw, tiled_sum(as_rows(dy, [0, *range(2, dy.ndim)]), 256)[:, 0]
