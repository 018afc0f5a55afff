"""Reshaping, cutting, joining and padding."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from opconform_frameworks import require
from opconform_torch.rows import row

Ints = Sequence[int] | None

row.direct({"identity": "torch.clone"})

_PAD_MODES = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}


@row("reshape")
def reshape(x: Tensor, *, shape: Sequence[int], allowzero: int) -> Tensor:
    return torch.reshape(x, [x.shape[axis] if n == 0 and not allowzero else n for axis, n in enumerate(shape)])


@row("flatten")
def flatten(x: Tensor, *, axis: int) -> Tensor:
    if 0 < axis < x.ndim:
        return torch.flatten(torch.flatten(x, axis), 0, axis - 1)
    return torch.reshape(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@row("squeeze")
def squeeze(x: Tensor, *, axes: Ints) -> Tensor:
    return torch.squeeze(x) if axes is None else torch.squeeze(x, tuple(axes))


@row("unsqueeze")
def unsqueeze(x: Tensor, *, axes: Sequence[int]) -> Tensor:
    for axis in sorted([axis % (x.ndim + len(axes)) for axis in axes]):
        x = torch.unsqueeze(x, axis)
    return x


@row("transpose")
def transpose(x: Tensor, *, perm: Ints) -> Tensor:
    # A permutation is a view, and it is the copy that runs a kernel.
    return torch.permute(x, list(range(x.ndim))[::-1] if perm is None else perm).contiguous()


@row("depth_to_space")
def depth_to_space(x: Tensor, *, blocksize: int, mode: str) -> Tensor:
    if mode == "DCR" and x.numel():
        x = functional.channel_shuffle(x, blocksize**2)
    return functional.pixel_shuffle(x, blocksize)


@row("space_to_depth")
def space_to_depth(x: Tensor, *, blocksize: int, mode: str) -> Tensor:
    y = functional.pixel_unshuffle(x, blocksize)
    return functional.channel_shuffle(y, x.shape[1]) if mode == "DCR" and x.numel() else y


@row("shape")
def shape_of(x: Tensor, *, start: int, end: int | None) -> Tensor:
    return torch.tensor(x.shape[start:end], dtype=torch.int64)


@row("size")
def size(x: Tensor) -> Tensor:
    return torch.tensor(torch.numel(x))


@row("concat")
def concat(*inputs: Tensor, axis: int) -> Tensor:
    require(len({x.dtype for x in inputs if isinstance(x, Tensor)}) < 2, "PyTorch promotes mixed dtypes")
    return torch.cat(inputs, axis)


@row("split")
def split_up(x: Tensor, *, split: Ints, axis: int, num_outputs: int | None) -> Sequence[Tensor]:
    if num_outputs is None:
        return tuple(torch.split(x, split, axis))
    parts = torch.chunk(x, num_outputs, axis)
    require(len(parts) == num_outputs, "torch.chunk leaves out an empty last part")
    return tuple(parts)


@row("slice")
def sliced(x: Tensor, *, starts: Sequence[int], ends: Sequence[int], axes: Ints, steps: Ints) -> Tensor:
    for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
        axis, step = axes[place] if axes else place, steps[place] if steps else 1
        if step < 0:  # PyTorch steps forward only
            x, start, end, step = x.flip(axis), -1 - max(start, -x.shape[axis]), -1 - end, min(-step, 2**63 - 1)
        x = torch.ops.aten.slice(x, axis, start, end, step)
    return x.contiguous()


@row("tile")
def tile(x: Tensor, *, repeats: Sequence[int]) -> Tensor:
    return torch.tile(x, repeats)


@row("expand")
def expand(x: Tensor, *, shape: Sequence[int]) -> Tensor:
    return x.expand(torch.broadcast_shapes(x.shape, shape)).contiguous()


@row("trilu")
def trilu(x: Tensor, *, k: int, upper: int) -> Tensor:
    return torch.triu(x, k) if upper else torch.tril(x, k)


@row("pad")
def pad(x: Tensor, *, pads: Sequence[int], constant_value: float | None, axes: Ints, mode: str) -> Tensor:
    named = range(x.ndim) if axes is None else [axis % x.ndim for axis in axes]
    sides = {axis: (pads[place], pads[place + len(named)]) for place, axis in enumerate(named)}
    first = min([axis for axis, pair in sides.items() if any(pair)], default=max(x.ndim - 1, 0))
    last_first = [n for axis in range(x.ndim - 1, first - 1, -1) for n in sides.get(axis, (0, 0))]
    for axis, (before, after) in sides.items():
        require(x.shape[axis] + min(before, 0) + min(after, 0) >= 0, "PyTorch cannot crop what it has padded")
    if mode == "constant":
        return functional.pad(x, last_first, value=constant_value)
    require(1 <= x.ndim - first <= 3, f"PyTorch has mode {mode} for the last one to three axes")
    emptied = [axis for axis, pair in sides.items() if x.shape[axis] + sum(pair) == 0]
    require(x.numel() and not emptied, "PyTorch lets only the batch be empty")
    for axis, pair in sides.items():
        widest = {"reflect": x.shape[axis] - 1, "wrap": x.shape[axis] + min(*pair, 0), "edge": max(pair)}[mode]
        require(max(pair) <= widest, f"PyTorch's mode {mode} goes over an axis once at most")
    batched = x if first == 2 else x.reshape(1, math.prod(x.shape[:first]), *x.shape[first:])
    y = functional.pad(batched, last_first, _PAD_MODES[mode])
    return y.reshape(x.shape[:first] + y.shape[2:])
