"""The process setup that stage scripts and commands share."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pivotlab.runtime import hardware
from pivotlab.runtime.console import quiet_libraries, terminal
from pivotlab.userfiles.language_table import add_languages


@contextmanager
def entry_point(languages: Path | None = None) -> Iterator[None]:
    atexit.register(gc.freeze)  # saves two seconds of collecting torch's objects at exit
    with terminal():
        if os.environ.get(hardware.CORES):
            hardware.limit_cores(hardware.cores())
        hardware.use_huge_pages()
        hardware.collect_garbage_rarely()
        quiet_libraries()
        if languages:
            add_languages(languages)
        yield
