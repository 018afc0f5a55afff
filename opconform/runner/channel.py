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
from collections import deque
from typing import Any

INLINE_BYTES = 1 << 16
_ALIGNMENT = 64
# The length of a pickle, and whether that is only the index of a file.
_HEADER = struct.Struct("<I?")


class Channel:
    """One end of a socket pair. A worker sends only when all its earlier calls have been answered."""

    def __init__(self, end: socket.socket) -> None:
        # With room for a whole message, sending never waits for a peer that hangs.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * INLINE_BYTES)
        self.socket = end
        self._received = bytearray()
        self._descriptors: deque[int] = deque()

    def send(self, message: Any) -> None:
        """A `pickle.PickleBuffer` in the message is large, and is not copied into the pickle."""
        large: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(message, 5, buffer_callback=large.append)
        if not large and len(pickled) <= INLINE_BYTES:
            self.socket.sendall(_HEADER.pack(len(pickled), False) + pickled)
            return
        with _nameless_file() as file:
            extents = []
            for part in [memoryview(pickled), *(buffer.raw() for buffer in large)]:
                start = file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR)
                extents.append((start, start + file.write(part)))
            file.flush()
            index = pickle.dumps(extents)
            socket.send_fds(self.socket, [_HEADER.pack(len(index), True) + index], [file.fileno()])

    @property
    def has_message(self) -> bool:
        """Whether a whole one has been read from the socket already."""
        size = len(self._received)
        return size >= _HEADER.size and size >= _HEADER.size + _HEADER.unpack_from(self._received)[0]

    def receive(self) -> Any:
        """Raises EOFError if the other end has gone."""
        while not self.has_message:
            data, descriptors, _, _ = socket.recv_fds(self.socket, _HEADER.size + INLINE_BYTES, 1)
            if not data:
                raise EOFError
            self._received += data
            self._descriptors += descriptors
        length, is_index = _HEADER.unpack_from(self._received)
        message = pickle.loads(self._received[_HEADER.size : _HEADER.size + length])
        del self._received[: _HEADER.size + length]
        if not is_index:
            return message
        descriptor = self._descriptors.popleft()
        try:
            memory = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY))
        finally:
            os.close(descriptor)
        pickled, *buffers = (memory[start:end] for start, end in message)
        return pickle.loads(pickled, buffers=buffers)

    def close(self) -> None:
        self.socket.close()
        while self._descriptors:
            os.close(self._descriptors.pop())


def _nameless_file() -> io.BufferedRandom:
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("opconform"), "w+b")
    return tempfile.TemporaryFile()
