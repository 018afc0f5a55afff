"""A cross-correlation and its two adjoints on plain arrays, as matrix products that need little memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from opconform.core.dtypes import Array, Shape
from opconform.ops.windows import Windows

_PATCH_ELEMENTS = 2**19


@dataclass(frozen=True)
class Correlation:
    """Windows slide over an image, and each gives one position of the maps.

    A convolution goes from the image to the maps, and a transposed one back. The arrays are the image
    (batch, group, channel, *image), the maps (batch, group, map, *positions), and the filters
    (group, map, channel, *kernel).
    """

    windows: Windows

    @property
    def image(self) -> Shape:
        return tuple(it.count if it.transposed else it.length for it in self.windows.slides)

    @property
    def positions(self) -> Shape:
        return tuple(it.length if it.transposed else it.count for it in self.windows.slides)

    @property
    def kernel(self) -> Shape:
        return tuple(it.kernel for it in self.windows.slides)

    def to_maps(self, image: Array, filters: Array) -> Array:
        group, count, channels = filters.shape[:3]
        maps = np.zeros((len(image), group, count, *self.positions))
        matrices = filters.reshape(group, count, channels * math.prod(self.kernel))
        for index, patches in self._patches(image):
            maps[index] = (matrices @ patches).reshape(maps[index].shape)
        return maps

    def to_filters(self, maps: Array, image: Array) -> Array:
        shape = (*maps.shape[1:3], image.shape[2], *self.kernel)
        filters = np.zeros(shape)
        for index, patches in self._patches(image):
            part = maps[index].reshape(*patches.shape[:2], shape[1], patches.shape[3])
            filters += (part @ patches.mT).sum(axis=0).reshape(shape)
        return filters

    def to_image(self, maps: Array, filters: Array) -> Array:
        """Loops over the kernel or over the positions, whichever is shorter, since windows overlap."""
        batch, (group, count, channels), rank = len(maps), filters.shape[:3], len(self.kernel)
        padded, inside = self._padded((batch, group, channels))
        windows = self._windows(padded)
        if math.prod(self.kernel) <= math.prod(self.positions):
            flat = maps.reshape(batch, group, count, math.prod(self.positions))
            for tap in np.ndindex(self.kernel):
                target = windows[(slice(None),) * 3 + tap]
                target += (np.ascontiguousarray(filters[(..., *tap)]).mT @ flat).reshape(target.shape)
        else:
            matrices = filters.reshape(group, count, channels * math.prod(self.kernel))
            for position in np.ndindex(self.positions):
                target = windows[(slice(None),) * (3 + rank) + position]
                target += (maps[(..., *position)][:, :, None] @ matrices).reshape(target.shape)
        return padded[inside]

    def _padded(self, leading: Shape) -> tuple[Array, tuple[slice, ...]]:
        """Zeros as far as the image and the windows reach, and where the image lies in them."""
        lengths, inside = [], [slice(None)] * 3
        for it, length, positions in zip(self.windows.slides, self.image, self.positions, strict=True):
            reach = max(positions - 1, 0) * it.stride + (it.kernel - 1) * it.dilation + 1
            lengths.append(max(reach, it.before + length))
            inside.append(slice(it.before, it.before + length))
        return np.zeros((*leading, *lengths)), tuple(inside)

    def _windows(self, padded: Array) -> Array:
        """A view, of shape (batch, group, channel, *kernel, *positions)."""
        slides, axes = self.windows.slides, tuple(range(3, padded.ndim))
        spans = [(it.kernel - 1) * it.dilation + 1 for it in slides]
        starts = [slice(0, n * it.stride, it.stride) for it, n in zip(slides, self.positions, strict=True)]
        taps = [slice(None, None, it.dilation) for it in slides]
        view: Any = sliding_window_view(padded, spans, axes, writeable=True)
        return np.asarray(np.moveaxis(view[..., *starts, *taps], axes, [axis + len(axes) for axis in axes]))

    def _patches(self, image: Array) -> Iterator[tuple[tuple[slice, ...], Array]]:
        """Parts of the maps, each with its windows as (batch, group, channel and kernel, position)."""
        padded, inside = self._padded(image.shape[:3])
        padded[inside] = image
        windows, every = self._windows(padded), slice(None)
        rank, rows = len(self.kernel), self.positions[0]
        if not windows.size:
            return
        rows_at_once = max(_PATCH_ELEMENTS * len(image) * rows // windows.size, 1)
        samples_at_once = max(rows_at_once // rows, 1)
        for sample in range(0, len(image), samples_at_once):
            for row in range(0, rows, rows_at_once):
                index = slice(sample, sample + samples_at_once), every, every, slice(row, row + rows_at_once)
                part = windows[index[:3] + (every,) * rank + index[3:]]
                yield index, part.reshape(*part.shape[:2], math.prod(part.shape[2 : 3 + rank]), -1)
