"""Tensors made of a few numbers."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from opconform_frameworks import require
from opconform_torch.rows import row


@row("constant_of_shape")
def constant_of_shape(*, shape: Sequence[int], value: float, data_dtype: str, device: str) -> Tensor:
    return torch.full(shape, value, dtype=getattr(torch, data_dtype), device=device)


@row("eye_like")
def eye_like(x: Tensor, *, k: int, output_dtypes: list[str]) -> Tensor:
    require(k == 0, "torch.eye has the main diagonal only")
    return torch.eye(*x.shape, dtype=getattr(torch, output_dtypes[0]), device=x.device)


@row("one_hot", composed=True)
def one_hot(indices: Tensor, values: Tensor, *, depth: int, axis: int) -> Tensor:
    classes = indices.long()
    inside = (classes >= -depth) & (classes < depth) & (indices.dtype.is_signed | (classes >= 0))
    # PyTorch refuses a class that is outside, so those go to one more, which is dropped.
    marks = functional.one_hot(torch.where(inside, classes % depth, depth), depth + 1)[..., :depth]
    return values[marks.movedim(-1, axis)]


@row("range")
def arange(start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    first, last, step = start.item(), limit.item(), delta.item()
    require(last == first or (last > first) == (step > 0), "torch.arange refuses a step away from the limit")
    return torch.arange(first, last, step, dtype=start.dtype, device=start.device)
