"""Paddle's kernels for channels last, which run only when a function is told the format."""

from collections.abc import Callable
from typing import Any

from paddle import Tensor


def in_its_format(function: Callable[..., Tensor], x: Tensor, *arguments: Any, **options: Any) -> Tensor:
    """An image whose channels lie last in memory goes as NHWC. As NCHW, it would be copied for the usual kernel."""
    if x.ndim != 4 or not x.size or x.is_contiguous() or not (image := x.transpose([0, 2, 3, 1])).is_contiguous():
        return function(x, *arguments, **options)
    return function(image, *arguments, **options, data_format="NHWC").transpose([0, 3, 1, 2])
