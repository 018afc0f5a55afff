"""Messages between a worker and a backend's process.

A small message goes through the socket. A large one goes in a file that has no name, whose descriptor goes through
the socket: the receiver maps it without a copy, and nothing is left behind when either process is killed.
"""

import io
import mmap
import os
import pickle
import socket
import struct
import sys
import tempfile
from functools import cache
from typing import Any

import numpy as np

from opconform.core.dtypes import ALL, Array, Shape, name_of, numpy_dtype

_INLINE_BYTES = 1 << 16
_ALIGNMENT = 64
_LENGTH = struct.Struct("<I")


class Channel:
    """One end of a socket pair. The two ends take turns, so at most one message is ever on its way."""

    def __init__(self, end: socket.socket) -> None:
        # With room for a whole message, sending never waits for a peer that hangs.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * _INLINE_BYTES)
        self.socket = end

    def send(self, message: Any) -> None:
        stream = io.BytesIO()
        pickler = _Pickler(stream)
        pickler.dump(message)
        if not pickler.large and stream.tell() <= _INLINE_BYTES:
            self.socket.sendall(_LENGTH.pack(stream.tell()) + stream.getvalue())
            return
        with _nameless_file() as file:
            extents = []
            for part in (stream.getbuffer(), *pickler.large):
                start = file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR)
                extents.append((start, start + file.write(part)))
            file.flush()
            index = pickle.dumps(extents)
            socket.send_fds(self.socket, [_LENGTH.pack(len(index)) + index], [file.fileno()])

    def receive(self) -> Any:
        """Raises EOFError if the other end has gone."""
        data, descriptors, _, _ = socket.recv_fds(self.socket, _LENGTH.size + _INLINE_BYTES, 1)
        while len(data) < _LENGTH.size or len(data) < _LENGTH.size + _LENGTH.unpack_from(data)[0]:
            more = self.socket.recv(_INLINE_BYTES)
            if not more:
                raise EOFError
            data += more
        message = pickle.loads(data[_LENGTH.size :])
        if not descriptors:
            return message
        try:
            memory = memoryview(mmap.mmap(descriptors[0], 0, access=mmap.ACCESS_COPY))
        finally:
            os.close(descriptors[0])
        pickled, *buffers = (memory[start:end] for start, end in message)
        return pickle.loads(pickled, buffers=buffers)


class _Pickler(pickle.Pickler):
    """NumPy's own reduction is several times slower for small arrays, and copies large bfloat16 ones twice."""

    def __init__(self, stream: io.BytesIO) -> None:
        large: list[memoryview] = []

        def stays_inline(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes <= _INLINE_BYTES:
                return True
            large.append(buffer.raw())
            return False

        super().__init__(stream, protocol=5, buffer_callback=stays_inline)
        self.large = large

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and (name := _plain_name(value.dtype)):
            return _array, (pickle.PickleBuffer(value.ravel().view(np.uint8)), name, value.shape)  # type: ignore[arg-type]
        if isinstance(value, np.dtype) and (name := _plain_name(value)):
            return numpy_dtype, (name,)
        return NotImplemented


@cache
def _plain_name(dtype: np.dtype[Any]) -> str | None:
    return name_of(dtype) if name_of(dtype) in ALL and dtype.isnative else None


def _array(buffer: Any, dtype: str, shape: Shape) -> Array:
    return np.ndarray(shape, numpy_dtype(dtype), buffer)


def _nameless_file() -> io.BufferedRandom:
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("opconform"), "w+b")
    return tempfile.TemporaryFile()
