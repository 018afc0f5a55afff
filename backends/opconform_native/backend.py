"""The backend: its options, and the little that it must refuse on a library's behalf."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from opconform import Backend, Call, Description, Reproducer, Unavailable, Unsupported
from opconform_native.abi import Array, encode_dtype
from opconform_native.library import Library, bundled_library
from opconform_native.memory import Memory
from opconform_native.pages import Guards
from opconform_native.reproducer import write_reproducer
from opconform_native.trials import Invoke, run_guarded


class NativeBackend(Backend):
    """C kernels, forward and backward: the bundled ones, or a shared library of your own.

    Args:
        library: The path of a library that implements opconform.h.
        guards: "off" makes each call once, on ordinary memory, and finds no memory faults.
        options: For the library. The bundled one takes `isa` (avx2 or portable) and `threads`.
    """

    def __init__(self, library: str | None = None, guards: str = "on", **options: str) -> None:
        if guards not in ("on", "off"):
            raise Unavailable(f"guards={guards}: use on or off")
        self._path = bundled_library("kernels") if library is None else Path(library).expanduser()
        self._options = options
        self._library = Library(self._path, options)
        self._guards = Guards(bundled_library("guard")) if guards == "on" else None

    def describe(self) -> Description:
        return self._library.description

    def forward(self, call: Call) -> Sequence[Array]:
        call = replace(call, inputs=_tensors(call, call.inputs))
        return self._run(lambda memory: self._library.forward(call, memory), call.inputs)

    def backward(self, call: Call, cotangents: Sequence[Array | None], wrt: Sequence[int]) -> Sequence[Array]:
        call, flowing = replace(call, inputs=_tensors(call, call.inputs)), _tensors(call, cotangents)
        return self._run(lambda memory: self._library.backward(call, flowing, wrt, memory), [*call.inputs, *flowing])

    def reproducer(self, call: Call, cotangents: Sequence[Array | None] | None, wrt: Sequence[int]) -> Reproducer:
        return write_reproducer(self._path, self._options, call, None if cotangents is None else wrt)

    def _run(self, invoke: Invoke, arguments: Sequence[Array | None]) -> list[Array]:
        return run_guarded(invoke, arguments, self._guards) if self._guards else list(invoke(Memory()).values())


def _tensors(call: Call, values: Sequence[object]) -> list[Array | None]:
    return [None if value is None else _tensor(call, value) for value in values]


def _tensor(call: Call, value: object) -> Array:
    if not isinstance(value, np.ndarray | np.generic):
        call.note("refused by the adapter: only a tensor can cross the C ABI")
        raise TypeError(f"expected a tensor, not {type(value).__name__}")
    array = np.asarray(value)
    encode_dtype(array.dtype)
    if array.size and any(offset % array.itemsize for offset in (array.ctypes.data, *array.strides)):
        raise Unsupported("the native ABI needs addresses and strides that are whole elements")
    return array
