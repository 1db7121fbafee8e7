"""Temporary folders that do not outlive a killed run for long: the next run removes them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, flock
from pathlib import Path

_PREFIX = ".pivotlab-"
_LOCK = ".lock"
# The content of the lock's file. A folder without it is someone else's, whatever its name.
_MARK = b"pivotlab removes this temporary folder once no run holds this lock.\n"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder in `parent`, by default the system's, and remove it afterwards.

    A folder is locked while it is in use. The lock ends with its process, however that ends.
    """
    parent = parent or Path(tempfile.gettempdir())
    _remove_abandoned(parent)
    new = Path(tempfile.mkdtemp(prefix=".", dir=parent))  # renamed once it is locked
    folder = new.with_name(_PREFIX + new.name[1:])
    try:
        with (new / _LOCK).open("wb", buffering=0) as lock:
            flock(lock, LOCK_EX)
            lock.write(_MARK)
            new.rename(folder)
            (folder / "work").mkdir()
            yield folder / "work"
    finally:
        _remove(new)
        _remove(folder)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        if folder.is_symlink():
            continue
        with suppress(OSError), (folder / _LOCK).open("r+b") as lock:
            flock(lock, LOCK_EX | LOCK_NB)  # fails if the folder is in use
            if lock.read(len(_MARK)) == _MARK:
                _remove(folder)


def _remove(folder: Path) -> None:
    """Remove the mark last, so that a removal that is killed is finished by the next run."""
    shutil.rmtree(folder / "work", ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)
