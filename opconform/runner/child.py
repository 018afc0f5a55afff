"""The program that a backend's process runs. It imports neither the operators nor their references."""

import faulthandler
import os
import resource
import signal
import socket
import sys
import time

from opconform.core.collector import no_cycle_collection
from opconform.runner.lifetime import end_with_parent, volunteer_for_oom_kill

# After this long, it leaves the rest of a list to be asked for one by one.
_SECONDS_AHEAD = 0.25


def main(label: str, descriptor: int, parent: int) -> None:
    """Sends a Description, or the reason why there is none, and then answers lists of Requests."""
    end_with_parent(parent, signal.SIGKILL)
    volunteer_for_oom_kill(1000)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    faulthandler.enable(all_threads=False)
    os.set_inheritable(descriptor, False)
    printed = os.dup(sys.stdout.fileno())  # a backend may redirect the original

    with no_cycle_collection():
        from opconform.core.backend import Unavailable
        from opconform.core.clearance import is_cleared
        from opconform.runner.answer import NEXT_CALL, answer
        from opconform.runner.channel import Channel
        from opconform.runner.loading import load_backend
        from opconform.runner.wire import pack_reply, unpack_request

    channel = Channel(socket.socket(fileno=descriptor))
    try:
        backend, description = load_backend(label)
    except Unavailable as error:
        channel.send(str(error))
        return
    # A backend may have set a default timeout for sockets.
    channel.socket.setblocking(True)
    try:
        channel.send(description)
        while True:
            calls = channel.receive()
            deadline = time.monotonic() + _SECONDS_AHEAD
            for request, clearance in calls:
                reply = answer(backend, unpack_request(request))
                goes_on = is_cleared(reply, clearance) and time.monotonic() < deadline
                channel.send((pack_reply(reply), goes_on))
                if not goes_on:
                    break
                os.write(printed, NEXT_CALL)
            del calls, request, reply  # they may be large
    except (EOFError, ConnectionError):
        return
    except SystemExit as leaving:
        # At once: a thread that the backend started would keep the process alive, and this would look like a hang.
        if isinstance(leaving.code, int | None):
            os._exit(leaving.code or 0)
        print(leaving.code, file=sys.stderr)
        os._exit(1)


if __name__ == "__main__":
    main(sys.argv.pop(1), int(sys.argv.pop(1)), int(sys.argv.pop(1)))
