"""Temporary folders that do not outlive a killed run for long: the next run removes them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, flock
from pathlib import Path

_PREFIX, _LOCK = ".pivotlab-", ".lock"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder in `parent`, by default the system's, and remove it afterwards.

    A folder is locked while it is in use. The lock ends with its process, however that ends.
    """
    parent = parent or Path(tempfile.gettempdir())
    for other in (path for path in parent.glob(f"{_PREFIX}*") if not path.is_symlink()):
        with suppress(OSError), (other / _LOCK).open("a") as lock:  # in use, or another user's
            flock(lock, LOCK_EX | LOCK_NB)
            shutil.rmtree(other)
    new = Path(tempfile.mkdtemp(prefix=".", dir=parent))  # renamed once it is locked
    folder = new.with_name(_PREFIX + new.name[1:])
    try:
        with (new / _LOCK).open("w") as lock:
            flock(lock, LOCK_EX)
            (new.rename(folder) / "work").mkdir()
            yield folder / "work"
    finally:
        for path in (new, folder):
            shutil.rmtree(path, ignore_errors=True)
