"""The standard's defaults and automatic padding, spelled out as the frameworks want them."""

from collections.abc import Sequence
from typing import NamedTuple


class Window(NamedTuple):
    """One entry for each spatial axis."""

    strides: list[int]
    dilations: list[int]
    before: list[int]
    after: list[int]


def window(
    lengths: Sequence[int],
    kernel: Sequence[int],
    strides: Sequence[int] | None,
    dilations: Sequence[int] | None,
    pads: Sequence[int] | None,
    auto_pad: str,
) -> Window:
    """The window of a pool or a convolution over spatial axes of these lengths."""
    stated = _stated(len(lengths), strides, dilations, pads)
    if not auto_pad.startswith("SAME"):
        return stated
    totals = [
        max((-(-length // stride) - 1) * stride + (size - 1) * dilation + 1 - length, 0)
        for length, size, stride, dilation in zip(lengths, kernel, stated.strides, stated.dilations, strict=True)
    ]
    return _shared_out(stated, totals, auto_pad)


def transposed_window(
    lengths: Sequence[int],
    kernel: Sequence[int],
    strides: Sequence[int] | None,
    dilations: Sequence[int] | None,
    pads: Sequence[int] | None,
    auto_pad: str,
    output_padding: Sequence[int] | None,
    output_shape: Sequence[int] | None,
) -> Window:
    """That of a transposed convolution. The pads are cut from the output, and are negative where it must grow."""
    stated = _stated(len(lengths), strides, dilations, pads)
    if not output_shape and not auto_pad.startswith("SAME"):
        return stated
    totals = []
    for axis, length in enumerate(lengths):
        reach = stated.strides[axis] * (length - 1) + (kernel[axis] - 1) * stated.dilations[axis] + 1
        wanted = output_shape[axis] if output_shape else length * stated.strides[axis]
        totals.append(reach + (output_padding[axis] if output_padding else 0) - wanted)
    return _shared_out(stated, totals, auto_pad)


def reduced_axes(axes: Sequence[int] | None, noop_with_empty_axes: int, rank: int) -> list[int]:
    """Empty where nothing is reduced, which most frameworks would read as everything."""
    return list(axes) if axes else [] if noop_with_empty_axes else list(range(rank))


def _stated(
    rank: int, strides: Sequence[int] | None, dilations: Sequence[int] | None, pads: Sequence[int] | None
) -> Window:
    pads = list(pads or [0] * 2 * rank)
    return Window(list(strides or [1] * rank), list(dilations or [1] * rank), pads[:rank], pads[rank:])


def _shared_out(stated: Window, totals: Sequence[int], auto_pad: str) -> Window:
    before = [max(total if auto_pad == "SAME_UPPER" else total + 1, 0) // 2 for total in totals]
    after = [total - first for total, first in zip(totals, before, strict=True)]
    return Window(stated.strides, stated.dilations, before, after)
