"""Convolutions and pools."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_frameworks.geometry import Window, transposed_window, window
from opconform_paddle.rows import row
from opconform_paddle.rows.formats import in_its_format

Ints = Sequence[int] | None


def _for_rank(pattern: str, x: Tensor) -> Callable[..., Tensor]:
    name = pattern.format(x.ndim - 2)
    require(hasattr(functional, name), f"Paddle has no {name}")
    return getattr(functional, name)  # type: ignore[no-any-return]


def _padding(it: Window, auto_pad: str) -> str | list[int]:
    """Paddle's "SAME" puts the odd element at the end, and drops a convolution's dilation."""
    if auto_pad == "SAME_UPPER" and max(it.dilations) == 1:
        return "SAME"
    return it.before if it.before == it.after else [n for pair in zip(it.before, it.after, strict=True) for n in pair]


@row("conv")
def conv(
    x: Tensor,
    w: Tensor,
    b: Tensor | None = None,
    *,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    auto_pad: str,
    group: int,
) -> Tensor:
    require(w.shape[0], "Paddle needs a filter")
    it = window(x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad)
    return in_its_format(_for_rank("conv{}d", x), x, w, b, it.strides, _padding(it, auto_pad), it.dilations, group)


@row("conv_transpose")
def conv_transpose(
    x: Tensor,
    w: Tensor,
    b: Tensor | None = None,
    *,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    auto_pad: str,
    group: int,
    output_padding: Ints,
    output_shape: Ints,
) -> Tensor:
    it = transposed_window(x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad, output_padding, output_shape)
    require(min(it.after) >= 0, "Paddle's padding cannot be negative")
    within = all(extra < stride for extra, stride in zip(output_padding or (), it.strides, strict=False))
    require(within, "Paddle's output_padding is below the stride")
    return in_its_format(
        _for_rank("conv{}d_transpose", x),
        x,
        w,
        b,
        stride=it.strides,
        padding=_padding(it, "NOTSET"),
        output_padding=output_padding or 0,
        dilation=it.dilations,
        groups=group,
    )


def _pooled(
    pattern: str, x: Tensor, kernel: Sequence[int], it: Window, auto_pad: str, ceil_mode: int, **more: object
) -> Tensor:
    require(max(it.dilations) == 1, "Paddle's pools have no dilation")
    ceil = bool(ceil_mode) and auto_pad == "NOTSET"
    for length, size, stride, before, after in zip(x.shape[2:], kernel, it.strides, it.before, it.after, strict=True):
        last_start = -((size - length - before - after) // stride) * stride
        require(not ceil or last_start < length + before, "Paddle keeps a last window that starts in the padding")
    # Positions come in NCHW alone.
    pool = _for_rank(pattern, x) if more.get("return_mask") else partial(in_its_format, _for_rank(pattern, x))
    return pool(x, kernel_size=kernel, stride=it.strides, padding=_padding(it, auto_pad), ceil_mode=ceil, **more)


@row("max_pool")
def max_pool(
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    auto_pad: str,
    ceil_mode: int,
    storage_order: int,
    output_dtypes: list[str],
) -> Tensor | tuple[Tensor, Tensor]:
    it = window(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    if len(output_dtypes) == 1:
        return _pooled("max_pool{}d", x, kernel_shape, it, auto_pad, ceil_mode)
    require(not storage_order, "Paddle counts positions in row-major order")
    require(it.before == it.after, "Paddle returns positions only where both ends are padded alike")
    y, positions = _pooled(
        "max_pool{}d", x, kernel_shape, it, "NOTSET", ceil_mode and auto_pad == "NOTSET", return_mask=True
    )
    # Paddle counts from the start of each channel.
    starts = paddle.arange(math.prod(x.shape[:2])) * math.prod(x.shape[2:])
    return y, positions.astype("int64") + starts.reshape([*x.shape[:2]] + [1] * (x.ndim - 2))


@row("average_pool")
def average_pool(
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    auto_pad: str,
    ceil_mode: int,
    count_include_pad: int,
) -> Tensor:
    it = window(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    return _pooled("avg_pool{}d", x, kernel_shape, it, auto_pad, ceil_mode, exclusive=not count_include_pad)


@row("lp_pool")
def lp_pool(
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    auto_pad: str,
    ceil_mode: int,
    p: int,
) -> Tensor:
    it = window(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    # Paddle sums powers of the elements as they are, so an odd one needs their sizes.
    return _pooled("lp_pool{}d", paddle.abs(x) if p % 2 else x, kernel_shape, it, auto_pad, ceil_mode, norm_type=p)


@row("global_average_pool")
def global_average_pool(x: Tensor) -> Tensor:
    return in_its_format(_for_rank("adaptive_avg_pool{}d", x), x, 1)


@row("global_max_pool")
def global_max_pool(x: Tensor) -> Tensor:
    return _for_rank("adaptive_max_pool{}d", x)(x, 1)


@row("global_lp_pool", dtypes=FLOATS)
def global_lp_pool(x: Tensor, *, p: int) -> Tensor:
    return paddle.linalg.vector_norm(x, p, list(range(2, x.ndim)), keepdim=True)
