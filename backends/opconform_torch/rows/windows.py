"""Convolutions and pools."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_frameworks.geometry import Window, transposed_window, window
from opconform_torch.rows import row

Ints = Sequence[int] | None


def _of_rank(name: str, x: Tensor) -> Callable[..., Tensor]:
    require(x.ndim <= 5, f"{name} has at most three spatial axes")
    return getattr(functional, f"{name}{x.ndim - 2}d")  # type: ignore[no-any-return]


def _padded(x: Tensor, before: Sequence[int], after: Sequence[int], value: float = 0) -> Tensor:
    return functional.pad(x, [n for pair in zip(before[::-1], after[::-1], strict=True) for n in pair], value=value)


def _require_elements(x: Tensor) -> None:
    require(0 not in x.shape[1:], "PyTorch lets only the batch be empty")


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
    _require_elements(x)
    require(w.numel(), "PyTorch needs at least one filter")
    it = window(x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad)
    if it.before == it.after:
        return _of_rank("conv", x)(x, w, b, it.strides, it.before, it.dilations, group)
    if auto_pad == "SAME_UPPER" and max(it.strides) == 1:
        return _of_rank("conv", x)(x, w, b, it.strides, "same", it.dilations, group)
    return _of_rank("conv", x)(_padded(x, it.before, it.after), w, b, it.strides, 0, it.dilations, group)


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
    _require_elements(x)
    require(w.numel(), "PyTorch needs at least one filter")
    it = transposed_window(x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad, output_padding, output_shape)
    require(min(it.after) >= 0, "PyTorch has no negative padding")
    even = [min(pair) for pair in zip(it.before, it.after, strict=True)]
    y = _of_rank("conv_transpose", x)(x, w, b, it.strides, even, output_padding or 0, group, it.dilations)
    for axis, (before, after, cut) in enumerate(zip(it.before, it.after, even, strict=True), 2):
        y = y.narrow(axis, before - cut, y.shape[axis] - before - after + 2 * cut)
    return y


def _has_own_padding(it: Window, kernel: Sequence[int]) -> bool:
    """PyTorch pads both ends of a pool's axis alike, by at most half the kernel."""
    return it.before == it.after and all(2 * pad <= size for pad, size in zip(it.before, kernel, strict=True))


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
    _require_elements(x)
    it = window(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    pool, ceil = _of_rank("max_pool", x), bool(ceil_mode) and auto_pad == "NOTSET"
    if not _has_own_padding(it, kernel_shape):
        require(not ceil and len(output_dtypes) == 1, "PyTorch cannot pad so, and padding first changes the answer")
        lowest = -torch.inf if x.is_floating_point() else torch.iinfo(x.dtype).min
        return pool(_padded(x, it.before, it.after, lowest), kernel_shape, it.strides, 0, it.dilations)
    if len(output_dtypes) == 1:
        return pool(x, kernel_shape, it.strides, it.before, it.dilations, ceil_mode=ceil)
    require(not storage_order, "PyTorch's indices are row-major")
    y, within = pool(x, kernel_shape, it.strides, it.before, it.dilations, ceil_mode=ceil, return_indices=True)
    channel = torch.arange(x.shape[:2].numel(), device=x.device).reshape(x.shape[:2] + (1,) * (x.ndim - 2))
    return y, channel * x.shape[2:].numel() + within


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
    _require_elements(x)
    it = window(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    require(max(it.dilations) == 1, "avg_pool has no dilation")
    pool, ceil = _of_rank("avg_pool", x), bool(ceil_mode) and auto_pad == "NOTSET"
    if _has_own_padding(it, kernel_shape):
        return pool(x, kernel_shape, it.strides, it.before, ceil, bool(count_include_pad))
    require(count_include_pad and not ceil, "PyTorch cannot pad so, and padding first changes the answer")
    return pool(_padded(x, it.before, it.after), kernel_shape, it.strides)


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
    _require_elements(x)
    it = window(x.shape[2:], kernel_shape, strides, dilations, pads, auto_pad)
    require(max(it.dilations) == 1, "lp_pool has no dilation")
    ceil = bool(ceil_mode) and auto_pad == "NOTSET"
    if any(it.before + it.after):
        require(not ceil, "lp_pool has no padding, and padding first changes the answer")
        x = _padded(x, it.before, it.after)
    # PyTorch's formula has the powers of the elements, not of their sizes.
    kernel = kernel_shape[0] if x.ndim == 3 else kernel_shape
    return _of_rank("lp_pool", x)(x.abs() if p % 2 else x, p, kernel, it.strides, ceil)


@row("global_average_pool")
def global_average_pool(x: Tensor) -> Tensor:
    _require_elements(x)
    return _of_rank("adaptive_avg_pool", x)(x, 1)


@row("global_max_pool")
def global_max_pool(x: Tensor) -> Tensor:
    _require_elements(x)
    return _of_rank("adaptive_max_pool", x)(x, 1)


@row("global_lp_pool", dtypes=FLOATS)
def global_lp_pool(x: Tensor, *, p: int) -> Tensor:
    return torch.linalg.vector_norm(x, p, list(range(2, x.ndim)), keepdim=True)
