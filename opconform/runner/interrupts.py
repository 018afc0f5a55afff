"""Ctrl-C, SIGTERM and SIGHUP stop the cases, and never the saving of what has finished."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self


class Interrupts:
    """Within it, a signal is only noted, except inside `allowed`, where the first raises KeyboardInterrupt."""

    def __init__(self) -> None:
        self.received: str | None = None
        self._allowed = False
        self._earlier: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                self._earlier[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        self._allowed = True
        try:
            self.check()
            yield
        finally:
            self._allowed = False

    def check(self) -> None:
        """Raise again, in case the exception was swallowed, as it is in a finaliser."""
        if self.received:
            self._allowed = False
            raise KeyboardInterrupt

    def _handle(self, number: int, frame: object) -> None:
        self.received = self.received or signal.Signals(number).name
        if self._allowed:
            self.check()
