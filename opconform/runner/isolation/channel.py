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
from typing import Any

INLINE_BYTES = 1 << 16
_ALIGNMENT = 64
_LENGTH = struct.Struct("<I")


class Channel:
    """One end of a socket pair. The two ends take turns, so at most one message is ever on its way."""

    def __init__(self, end: socket.socket) -> None:
        # With room for a whole message, sending never waits for a peer that hangs.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * INLINE_BYTES)
        self.socket = end

    def send(self, message: Any) -> None:
        """A `pickle.PickleBuffer` in the message is large, and is not copied into the pickle."""
        large: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(message, 5, buffer_callback=large.append)
        if not large and len(pickled) <= INLINE_BYTES:
            self.socket.sendall(_LENGTH.pack(len(pickled)) + pickled)
            return
        with _nameless_file() as file:
            extents = []
            for part in [memoryview(pickled), *(buffer.raw() for buffer in large)]:
                start = file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR)
                extents.append((start, start + file.write(part)))
            file.flush()
            index = pickle.dumps(extents)
            socket.send_fds(self.socket, [_LENGTH.pack(len(index)) + index], [file.fileno()])

    def receive(self) -> Any:
        """Raises EOFError if the other end has gone."""
        data, descriptors, _, _ = socket.recv_fds(self.socket, _LENGTH.size + INLINE_BYTES, 1)
        while len(data) < _LENGTH.size or len(data) < _LENGTH.size + _LENGTH.unpack_from(data)[0]:
            more = self.socket.recv(INLINE_BYTES)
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


def _nameless_file() -> io.BufferedRandom:
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("opconform"), "w+b")
    return tempfile.TemporaryFile()
