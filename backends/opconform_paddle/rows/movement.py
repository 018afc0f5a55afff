"""Reshaping, cutting, joining and padding."""

import math
from collections.abc import Sequence

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform_frameworks import require
from opconform_paddle.rows import row

Ints = Sequence[int] | None

row.direct({"identity": "paddle.assign"})

_BORDERS = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}


@row("reshape")
def reshape(x: Tensor, *, shape: Sequence[int], allowzero: int) -> Tensor:
    # Paddle reads a 0 as it stands in an empty tensor's new shape, and as "keep" in any other.
    if not x.size and not allowzero:
        shape = [length or x.shape[axis] for axis, length in enumerate(shape)]
    return paddle.reshape(x, shape)


@row("flatten")
def flatten(x: Tensor, *, axis: int) -> Tensor:
    if axis in (0, x.ndim, -x.ndim):
        return paddle.reshape(x, [math.prod(x.shape[:axis]), math.prod(x.shape[axis:])])
    return paddle.flatten(paddle.flatten(x, axis), 0, -2)


@row("squeeze")
def squeeze(x: Tensor, *, axes: Ints) -> Tensor:
    require(axes is None or axes, "paddle.squeeze reads no axes as all")
    return paddle.squeeze(x, axes)


@row("unsqueeze")
def unsqueeze(x: Tensor, *, axes: Sequence[int]) -> Tensor:
    # Paddle inserts them one after another.
    return paddle.unsqueeze(x, sorted(axis % (x.ndim + len(axes)) for axis in axes))


@row("transpose")
def transpose(x: Tensor, *, perm: Ints) -> Tensor:
    # The result is a view until it is made contiguous.
    return paddle.transpose(x, list(reversed(range(x.ndim))) if perm is None else perm).contiguous()


@row("depth_to_space")
def depth_to_space(x: Tensor, *, blocksize: int, mode: str) -> Tensor:
    return functional.pixel_shuffle(functional.channel_shuffle(x, blocksize**2) if mode == "DCR" else x, blocksize)


@row("space_to_depth")
def space_to_depth(x: Tensor, *, blocksize: int, mode: str) -> Tensor:
    gathered = functional.pixel_unshuffle(x, blocksize)
    return functional.channel_shuffle(gathered, x.shape[1]) if mode == "DCR" and x.shape[1] else gathered


@row("shape")
def shape_of(x: Tensor, *, start: int, end: int | None) -> Tensor:
    first, last, _ = slice(start, end).indices(x.ndim)
    return paddle.shape(x)[first : max(first, last)]


@row("size")
def size(x: Tensor) -> Tensor:
    return paddle.numel(x)


@row("concat")
def concat(*inputs: Tensor, axis: int) -> Tensor:
    return paddle.concat(list(inputs), axis)


@row("split")
def split_up(x: Tensor, *, split: Ints, axis: int, num_outputs: int | None) -> Sequence[Tensor]:
    if num_outputs is None:
        return tuple(paddle.split(x, split, axis))
    length = x.shape[axis]
    if length % num_outputs == 0:
        return tuple(paddle.split(x, num_outputs, axis))
    part = -(-length // num_outputs)
    return tuple(paddle.split(x, [part] * (num_outputs - 1) + [length - part * (num_outputs - 1)], axis))


@row("slice")
def sliced(x: Tensor, *, starts: Sequence[int], ends: Sequence[int], axes: Ints, steps: Ints) -> Tensor:
    """By subscript, since paddle.slice and paddle.strided_slice take 32-bit bounds."""
    require(x.ndim < 7 or set(steps or [1]) == {1}, "Paddle slices with steps in at most six axes")
    cuts = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes or range(x.ndim), starts, ends, steps or [1] * x.ndim, strict=False):
        reach = x.shape[axis] + 1
        start = max(start, -x.shape[axis])  # the standard clamps a backward start to element 0
        cuts[axis] = slice(*(min(max(n, -reach), reach) for n in (start, end, step)))
    return x[tuple(cuts)].contiguous()


@row("tile")
def tile(x: Tensor, *, repeats: Sequence[int]) -> Tensor:
    require(all(repeats), "paddle.tile takes positive repeats")
    return paddle.tile(x, repeats)


@row("expand")
def expand(x: Tensor, *, shape: Sequence[int], output_shapes: list[tuple[int, ...]]) -> Tensor:
    return paddle.expand(x, output_shapes[0]).contiguous()


@row("trilu")
def trilu(x: Tensor, *, k: int, upper: int) -> Tensor:
    require(abs(k) < 2**31, "Paddle's diagonal is an int32")
    return paddle.triu(x, k) if upper else paddle.tril(x, k)


@row("pad")
def pad(x: Tensor, *, pads: Sequence[int], constant_value: float | None, axes: Ints, mode: str) -> Tensor:
    require(min(pads, default=0) >= 0, "Paddle's pad does not crop")
    require(x.ndim, "Paddle's pad needs an axis")
    sides = [[0, 0]] * x.ndim
    for axis, before, after in zip(range(x.ndim) if axes is None else axes, pads, pads[len(pads) // 2 :], strict=False):
        sides[axis] = [before, after]
    if mode == "constant":
        value = 0 if constant_value is None else constant_value
        return functional.pad(x, [n for pair in sides for n in pair], value=value)
    first = next((axis for axis, pair in enumerate(sides) if any(pair)), x.ndim - 1)
    require(x.ndim - first <= 3, f"Paddle has mode {mode} for at most the last three axes")
    if mode == "reflect":
        fits = all(max(pair) < length for pair, length in zip(sides[first:], x.shape[first:], strict=True))
        require(fits, "Paddle reflects less than the length of an axis")
    planes = x if first == 2 else x.reshape([1, math.prod(x.shape[:first]), *x.shape[first:]])
    padded = functional.pad(planes, [n for pair in reversed(sides[first:]) for n in pair], _BORDERS[mode])
    return padded.reshape([*x.shape[:first], *padded.shape[2:]])
