"""Sliding windows as strided slices of a padded array: one slice for each element of the kernel."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opconform_numpy.table import Array


class Sliding:
    """Windows over spatial axes of `lengths`. `counts` and `begins`, if given, replace what the attributes imply."""

    def __init__(
        self,
        lengths: Sequence[int],
        kernel: Sequence[int],
        attrs: Mapping[str, Any],
        counts: Array | None = None,
        begins: Array | None = None,
    ) -> None:
        rank = len(lengths)
        self.lengths, self.kernel = np.array(lengths), tuple(kernel)
        self.strides, self.dilations, self.spans = steps_and_spans(kernel, attrs)
        self.begins, self.ends = np.reshape(attrs["pads"] or [0] * 2 * rank, (2, rank))
        if attrs["auto_pad"].startswith("SAME"):
            needed = (self.lengths - 1) // self.strides * self.strides + self.spans - self.lengths
            self.begins, self.ends = split_padding(np.maximum(needed, 0), attrs["auto_pad"])
        room = self.lengths + self.begins + self.ends - self.spans
        self.counts = room // self.strides + 1
        if attrs.get("ceil_mode") and attrs["auto_pad"] == "NOTSET":
            self.counts += (room % self.strides > 0) & (self.counts * self.strides < self.lengths + self.begins)
        if counts is not None and begins is not None:
            self.counts, self.begins = counts, begins

    def padded(self, x: Array, value: Any = 0) -> Array:
        """x, extended as far as the windows reach."""
        reach = np.maximum((self.counts - 1) * self.strides + self.spans, self.begins + self.lengths)
        result = np.full((*x.shape[: -len(reach)], *reach), value, x.dtype)
        self.unpadded(result)[...] = x
        return result

    def unpadded(self, padded: Array) -> Array:
        index: tuple[Any, ...] = (..., *map(slice, self.begins, self.begins + self.lengths))
        return np.asarray(padded[index])

    def taps(self) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
        """For each element of the kernel, its index in the filters and that of what it meets in a padded array."""
        for element in itertools.product(*map(range, self.kernel)):
            starts = element * self.dilations
            yield (..., *element), (..., *map(slice, starts, starts + self.counts * self.strides, self.strides))

    def stacked(self, x: Array, value: Any = 0) -> Array:
        """The windows, with the kernel's elements along a new first axis."""
        padded = self.padded(x, value)
        return np.stack([padded[met] for _, met in self.taps()])

    def scattered(self, stacked: Array) -> Array:
        """The adjoint of `stacked`."""
        total = self.padded(np.zeros((*stacked.shape[1:3], *self.lengths), stacked.dtype))
        for part, (_, met) in zip(stacked, self.taps(), strict=True):
            total[met] += part
        return self.unpadded(total)


def steps_and_spans(kernel: Sequence[int], attrs: Mapping[str, Any]) -> tuple[Array, Array, Array]:
    """The strides, the dilations, and how far the dilated kernel extends."""
    strides, dilations = (np.array(attrs[name] or [1] * len(kernel)) for name in ("strides", "dilations"))
    return strides, dilations, (np.array(kernel) - 1) * dilations + 1


def split_padding(total: Array, auto_pad: str) -> tuple[Array, Array]:
    begins = (total + (auto_pad != "SAME_UPPER")) // 2
    return begins, total - begins
