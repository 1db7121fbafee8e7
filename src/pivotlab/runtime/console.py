"""Progress, warnings and errors, all on standard error."""

import io
import logging
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tqdm import tqdm

from pivotlab.core.errors import PivotlabError

log = logging.getLogger("pivotlab")
_BAR = "{desc} {percentage:3.0f}% |{bar:20}| {elapsed} spent, {remaining} left{postfix}"
# Matched by text, since torch, safetensors, SQLite and lxml each have their own type of error.
_DISK_FULL = re.compile(
    "No space left on device|Disk quota exceeded|database or disk is full|ENOSPC"
)
_listeners: list[Callable[[float], object]] = []


def progress(title: str, total: int, done: int = 0) -> "tqdm[Any]":
    """Return a progress bar that shows the time left. In a log file it is redrawn every 30 s."""
    if _listeners:
        listener = _listeners[-1]
        _listeners[-1] = lambda fraction: None  # only a block's first bar is relayed
        return _RelayedBar(listener, total, done)
    return tqdm(
        desc=title,
        total=total,
        initial=done,
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 30,
        maxinterval=60,
        bar_format=_BAR,
    )


@contextmanager
def relayed(listener: Callable[[float], object]) -> Iterator[None]:
    """Send the completed fraction of the block's first progress bar to `listener`; draw no bars."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()


class _RelayedBar(tqdm):  # type: ignore[misc]
    def __init__(self, listener: Callable[[float], object], total: int, done: int) -> None:
        self._listener = listener
        super().__init__(total=total, initial=done, mininterval=1, file=io.StringIO(), position=0)

    def display(self, *args: object, **kwargs: object) -> bool:
        self._listener(self.n / max(1, self.total))
        return True


def quiet_libraries() -> None:
    """Silence transformers' logs and the hub's progress bars. Call before transformers loads."""
    from huggingface_hub.utils.tqdm import disable_progress_bars

    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    disable_progress_bars()


class _AboveBarsHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)


@contextmanager
def terminal() -> Iterator[None]:
    """Log to standard error, and turn a user's mistake into a message and exit status 1."""
    log.handlers = [_AboveBarsHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    except PivotlabError as error:
        raise SystemExit(f"error: {error}") from None
    except KeyboardInterrupt:
        log.info("Stopped. Finished work is kept for the next run")
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(130)  # a normal exit would wait for threads that are still translating
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(141) from None
    except Exception as error:
        if _DISK_FULL.search("".join(traceback.format_exception(error))):
            raise SystemExit(
                "error: no space is left on the disk. Free some, for example with `pivotlab cache "
                "--prune 30`, and run the same command again: finished work is kept."
            ) from None
        if isinstance(error, OSError) and error.strerror:  # a missing file, no permission
            raise SystemExit(f"error: {error.filename or 'a file'}: {error.strerror}") from None
        raise
