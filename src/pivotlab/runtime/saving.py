"""When long work saves its state: by the clock, and when a scheduler warns that time is up."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# submitit asks Slurm to warn with SIGUSR2, many batch scripts ask for SIGUSR1, and SIGTERM comes
# with preemption.
_WARNINGS = (signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM)
_WORK_PER_SAVE = 20  # a slow disk stretches the interval, so that saving takes 5% at most


class SaveTimer:
    """A timer that is due every `seconds`, and at once after a signal that it holds back."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._next = time.monotonic() + seconds
        self._handlers: dict[int, Any] = {}
        self._held: list[int] = []

    def due(self) -> bool:
        return bool(self._held) or time.monotonic() >= self._next

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Restart the timer once the block has saved, and let the held signals take effect."""
        start = time.monotonic()
        yield
        now = time.monotonic()
        if self._seconds > 0:  # a timer of 0 seconds is always due
            self._next = now + max(self._seconds, _WORK_PER_SAVE * (now - start))
        if self._held:
            self._release()
            self._hold()

    @contextmanager
    def holding_signals(self) -> Iterator[None]:
        """Keep a scheduler's warning from ending the process before the next save."""
        self._hold()
        try:
            yield
        finally:
            self._release()

    def _hold(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in _WARNINGS:
                self._handlers[number] = signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, frame: object) -> None:
        self._held.append(number)

    def _release(self) -> None:
        while self._handlers:
            number, handler = self._handlers.popitem()
            signal.signal(number, handler or signal.SIG_DFL)
        while self._held:
            signal.raise_signal(self._held.pop(0))
