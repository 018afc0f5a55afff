"""Where the tensors of one call live."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from opconform_native.abi import Array


class Memory:
    """Ordinary memory: the library sees the caller's own arrays. Whatever is handed out lives as long as this does."""

    def __init__(self) -> None:
        self._allocated: list[Array] = []

    def place(self, name: str, array: Array) -> Array:
        """An argument as the library will see it."""
        return array

    def allocate(self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """Room for a result, row-major."""
        self._allocated.append(np.empty(shape, dtype))
        return self._allocated[-1]

    def watched(self) -> AbstractContextManager[None]:
        """To be held while the library runs."""
        return nullcontext()
