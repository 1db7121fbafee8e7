"""The work cache: finished and resumable work, kept outside the DVC workspace.

`dvc exp run` wipes a stage's outputs, and its temporary workspaces see no ignored folder, so
state that must survive lives here. An entry is built in `<key>.partial` and renamed when done.
"""

import json
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from pivotlab.core.digests import digest
from pivotlab.core.files import SCRATCH, flush, open_to_readers
from pivotlab.runtime.console import log
from pivotlab.runtime.fingerprints import code_digest

# The ending of the file beside an entry that lists the sizes of its files. It also marks the entry
# as pivotlab's own: a folder without one is never pruned.
_SIZES = ".sizes"


def root() -> Path:
    chosen = os.environ.get("PIVOTLAB_CACHE")
    return (Path(chosen).expanduser() if chosen else user_cache_path("pivotlab")) / "work-1"


def cached(
    kind: str, maker: str, inputs: object, build: Callable[[Path], object], resumes: bool = False
) -> Path:
    """Return the folder that `build` fills, building it only once for these inputs and this code.

    The key covers the code and libraries of the module `maker`; `inputs` must hold all else that
    affects the result. With `resumes`, `build` finds the files that an interrupted call left.
    """
    return keyed(kind, digest(code_digest(maker), inputs), build, resumes)


def keyed(kind: str, key: str, build: Callable[[Path], object], resumes: bool = False) -> Path:
    """Return the entry under an explicit `key`, such as a checksum, building it if missing."""
    entry = root() / kind / key
    entry.parent.mkdir(parents=True, exist_ok=True)
    lock = _lock(entry)
    try:
        lock.acquire(timeout=5)
    except Timeout:
        log.info("Waiting for another process that is building %s", entry)
        lock.acquire()
    try:
        damaged = _damaged_file(entry)
        if damaged:
            log.warning("%s is damaged, so its entry in the work cache is made again", damaged)
            _remove(entry)
        if not entry.is_dir():
            _build_entry(entry, build, resumes)
        entry.touch()  # pruning goes by last use
    finally:
        lock.release()
    return entry


def _build_entry(entry: Path, build: Callable[[Path], object], resumes: bool) -> None:
    partial = entry.with_suffix(".partial")
    if partial.exists() and not resumes:
        shutil.rmtree(partial)
    entry.with_suffix(_SIZES).write_text("{}")
    partial.mkdir(exist_ok=True)
    for scratch in partial.glob(f"{SCRATCH}*"):  # half-written files of a killed run
        scratch.unlink()
    build(partial)
    open_to_readers(partial)
    files = [path for path in partial.rglob("*") if path.is_file()]
    for path in files:
        flush(path)
    sizes = {str(path.relative_to(partial)): path.stat().st_size for path in files}
    entry.with_suffix(_SIZES).write_text(json.dumps(sizes))
    partial.rename(entry)


def _damaged_file(entry: Path) -> Path | None:
    """Return a file of a finished entry that is missing, or whose size has changed since."""
    record = entry.with_suffix(_SIZES)
    if not (entry.is_dir() and record.exists()):
        return None
    try:
        sizes: dict[str, int] = json.loads(record.read_text())
    except ValueError:
        return record
    for name, size in sizes.items():
        path = entry / name
        if not path.is_file() or path.stat().st_size != size:
            return path
    return None


def _remove(entry: Path) -> None:
    """Remove an entry. It is renamed first, so that half of it is never taken for the whole."""
    doomed = entry.with_suffix(".pruned")
    if doomed != entry:
        shutil.rmtree(doomed, ignore_errors=True)
    if entry.exists():
        shutil.rmtree(entry.rename(doomed))
    if not any(entry.with_suffix(state).exists() for state in ("", ".partial", ".pruned")):
        entry.with_suffix(_SIZES).unlink(missing_ok=True)


def _is_own_entry(entry: Path) -> bool:
    try:
        return isinstance(json.loads(entry.with_suffix(_SIZES).read_text()), dict)
    except (OSError, ValueError):
        return False


def _lock(entry: Path) -> FileLock:
    return FileLock(entry.with_suffix(".lock"))


@dataclass(frozen=True)
class Entry:
    path: Path
    kind: str
    size: int  # bytes
    idle_days: float


def entries() -> list[Entry]:
    found = []
    for path in filter(_is_own_entry, sorted(root().glob("*/*/"))):
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        idle = (time.time() - path.stat().st_mtime) / 86_400
        found.append(Entry(path, path.parent.name, size, idle))
    return found


def prune(idle_days: float) -> list[Entry]:
    """Remove and return the entries unused for `idle_days`, except those being built."""
    removed = []
    for entry in entries():
        if entry.idle_days < idle_days:
            continue
        try:
            with _lock(entry.path).acquire(blocking=False):
                _remove(entry.path)
        except Timeout:
            continue
        removed.append(entry)
    return removed
