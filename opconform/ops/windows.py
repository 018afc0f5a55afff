"""The geometry of sliding windows, which pools and convolutions share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from opconform.core.dtypes import Array, Shape
from opconform.ops.definition import Attrs, Tensor

AutoPad: TypeAlias = Literal["NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"]


@dataclass(frozen=True)
class Slide:
    """How a window moves along one axis of `length` elements, with `before` and `after` of padding, in `count` steps.

    In a transposed convolution, the window moves along the output, and the padding is cut from that.
    """

    length: int
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int
    count: int
    transposed: bool = False

    def positions(self) -> Array:
        """For each output element and each element of the kernel, the input position read, which may be outside."""
        outputs, offsets = np.arange(self.count)[:, None], np.arange(self.kernel) * self.dilation
        if not self.transposed:
            return outputs * self.stride + offsets - self.before
        source, gap = np.divmod(outputs + self.before - offsets, self.stride)
        return np.where(gap == 0, source, -1)


@dataclass(frozen=True)
class Windows:
    """All the windows of a tensor. Tables have the output's spatial axes, then one axis for the flattened kernel."""

    slides: tuple[Slide, ...]

    @property
    def shape(self) -> Shape:
        return tuple(slide.count for slide in self.slides)

    def _table(self, combine: np.ufunc, parts: Sequence[Array]) -> Array:
        rank = len(parts)
        table = np.asarray(combine.identity, parts[0].dtype)
        for axis, part in enumerate(parts):
            table = combine(table, np.expand_dims(part, [at for at in range(2 * rank) if at % rank != axis]))
        return table.reshape(*self.shape, math.prod(slide.kernel for slide in self.slides))

    @cached_property
    def inside(self) -> Array:
        return self._table(np.logical_and, [((at := it.positions()) >= 0) & (at < it.length) for it in self.slides])

    @property
    def inside_padding(self) -> Array:
        """False only for what ceil_mode lets hang over the end of the padding."""
        return self._table(np.logical_and, [it.positions() < it.length + it.after for it in self.slides])

    def offsets(self, *, column_major: bool = False) -> Array:
        """Where each element lies in its flattened channel. One past the end stands for the padding."""
        lengths = [slide.length for slide in self.slides]
        steps = [math.prod(lengths[:axis] if column_major else lengths[axis + 1 :]) for axis in range(len(lengths))]
        table = self._table(np.add, [slide.positions() * step for slide, step in zip(self.slides, steps, strict=True)])
        return np.where(self.inside, table, math.prod(lengths))

    def of(self, x: Tensor, padding: Any = 0) -> Tensor:
        """The windows of x, of shape (N, C, *output, kernel elements)."""
        flat = x.reshape(*x.shape[:2], math.prod(x.shape[2:]))
        extended = np.concatenate([flat, np.full((*x.shape[:2], 1), padding, x.dtype)], axis=2)
        return np.take(extended, self.offsets(), axis=2)


def _listed(attrs: Attrs, name: str, count: int, least: int) -> list[int]:
    values = [least] * count if attrs.get(name) is None else list(attrs[name])
    if len(values) != count or min(values) < least:
        raise ValueError(f"{name} must be {count} integers of at least {least}, not {values}")
    return values


def _halves(total: int, auto_pad: str) -> tuple[int, int]:
    smaller = total // 2
    return (smaller, total - smaller) if auto_pad == "SAME_UPPER" else (total - smaller, smaller)


def spatial(shape: Shape) -> Shape:
    if len(shape) < 3:
        raise ValueError(f"x needs a batch axis, a channel axis and a spatial axis, but its shape is {list(shape)}")
    return shape[2:]


def _per_axis(shape: Shape, kernel: Sequence[int], attrs: Attrs) -> list[tuple[int, ...]]:
    """The first six fields of each Slide, as the attributes state them."""
    rank = len(spatial(shape))
    kernel = _listed({"kernel_shape": kernel}, "kernel_shape", rank, 1)
    pads = _listed(attrs, "pads", 2 * rank, 0)
    if attrs.get("auto_pad", "NOTSET") != "NOTSET" and any(pads):
        raise ValueError("pads cannot be used with auto_pad")
    strides, dilations = _listed(attrs, "strides", rank, 1), _listed(attrs, "dilations", rank, 1)
    return list(zip(shape[2:], kernel, strides, dilations, pads[:rank], pads[rank:], strict=True))


def sliding_windows(shape: Shape, kernel: Sequence[int], attrs: Attrs) -> Windows:
    """The windows of a pool or a convolution. Raises ValueError."""
    auto_pad = attrs.get("auto_pad", "NOTSET")
    slides = []
    for length, size, stride, dilation, before, after in _per_axis(shape, kernel, attrs):
        span = (size - 1) * dilation + 1
        room = length + before + after - span
        if auto_pad.startswith("SAME"):
            count = -(-length // stride)
            before, after = _halves(max((count - 1) * stride + span - length, 0), auto_pad)
        elif attrs.get("ceil_mode") and auto_pad == "NOTSET":
            count = min(-(-room // stride) + 1, -(-(length + before) // stride))
        else:
            count = room // stride + 1
        if count < 1 and (length or room < 0) and not auto_pad.startswith("SAME"):
            raise ValueError(f"a window of {span} does not fit an axis of {length + before + after} with its padding")
        slides.append(Slide(length, size, stride, dilation, before, after, count))
    return Windows(tuple(slides))


def transposed_windows(shape: Shape, kernel: Sequence[int], attrs: Attrs) -> Windows:
    """For each output of a transposed convolution, the inputs that reach it. Raises ValueError."""
    axes = _per_axis(shape, kernel, attrs)
    auto_pad = attrs.get("auto_pad", "NOTSET")
    extras = _listed(attrs, "output_padding", len(axes), 0)
    stated = None if attrs.get("output_shape") is None else _listed(attrs, "output_shape", len(axes), 1)
    slides = []
    for axis, (length, size, stride, dilation, before, after) in enumerate(axes):
        if extras[axis] >= max(stride, dilation):
            raise ValueError(f"output_padding {extras[axis]} must be less than the stride or the dilation")
        full = stride * (length - 1) + extras[axis] + (size - 1) * dilation + 1
        count = stated[axis] if stated else length * stride if auto_pad.startswith("SAME") else full - before - after
        if count < 1:
            raise ValueError(f"the pads leave an output axis of length {count}")
        if stated or auto_pad.startswith("SAME"):
            before, after = _halves(full - count, auto_pad) if full >= count else (0, full - count)
        slides.append(Slide(length, size, stride, dilation, before, after, count, transposed=True))
    return Windows(tuple(slides))
