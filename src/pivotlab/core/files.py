"""Reading text files with one segment per line, and writing files atomically."""

import glob
import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any
from zipfile import Path as ZipPath

from pivotlab.core.errors import PivotlabError

UTF8 = "utf-8"
SCRATCH = ".writing-"
MAX_LINE = 10_000_000  # characters in a line or a cell, far above real use
LANGUAGE_FIELD = re.compile(r"\{(source|target)(_name)?\}")  # as in opus-mt-{source}-{target}
_BYTE_ORDER_MARK = "\ufeff"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once it is complete and flushed to disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{SCRATCH}{uuid.uuid4().hex}.{path.name}")
    try:
        yield scratch
        flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Sync a file to disk, so that a power cut cannot leave it empty under its final name."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def open_to_readers(folder: Path) -> None:
    """Give a new folder's files the permissions that the umask allows, as the folder has them.

    safetensors, for one, makes files that only their owner can read.
    """
    mode = folder.stat().st_mode & 0o666
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink() and path.stat().st_mode & mode != mode:
            path.chmod(path.stat().st_mode | mode)


class CarriageReturnError(PivotlabError):
    """A file ends its lines with CR, and is too large to read as one line or also holds an LF."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} ends its lines with a carriage return (CR) alone. Save it with LF or "
            'CRLF line ends, which in Excel is the format "CSV UTF-8"'
        )


def stream_lines(path: Path | ZipPath, encoding: str = UTF8) -> Iterator[str]:
    """Yield a file's lines, without their ends and without a byte order mark.

    Only LF or CRLF ends a line. A stray CR, U+2028, NEL or FF would misalign parallel text.
    The exception is a file with no LF at all, as Excel saves "CSV (Macintosh)".
    """
    try:
        with path.open("r", encoding=encoding, newline="\n") as file:
            read_line = partial(file.readline, MAX_LINE + len(_BYTE_ORDER_MARK + "\r\n"))
            for number, raw in enumerate(iter(read_line, ""), 1):
                line = raw.removesuffix("\n").removesuffix("\r")
                if number == 1:
                    line = line.removeprefix(_BYTE_ORDER_MARK)
                    if "\r" in line and not raw.endswith("\n"):
                        if len(line) > MAX_LINE:
                            raise CarriageReturnError(path)
                        yield from line.split("\r")
                        return
                if len(line) > MAX_LINE:
                    raise PivotlabError(
                        f"{path}, line {number}, is over the limit of {MAX_LINE:,} characters"
                    )
                yield line
    except UnicodeError as error:
        raise PivotlabError(
            f"{path} is not {encoding.upper()} text. Save it as UTF-8 or, for a command's main "
            "input, name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    except LookupError as error:
        raise PivotlabError(f"--encoding {encoding}: no such text encoding") from error
    except OSError as error:
        raise PivotlabError(f"Cannot read {path}: {error.strerror}") from error


def read_lines(path: Path) -> list[str]:
    return list(stream_lines(path))


def visible_files(folder: Path, pattern: str = "*") -> list[Path]:
    """Return the matching files in sorted order. A pattern that begins with `**/` is recursive.

    Hidden files are left out. Hidden folders are not entered, as another run may be removing one.
    """
    if not folder.is_dir():
        raise PivotlabError(f"{folder} is not a folder")
    recursive = pattern.startswith("**/")
    found = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if recursive and not name.startswith(".")]
        for name in names:
            path = Path(parent, name)
            if (
                not name.startswith(".")
                and path.match(pattern.removeprefix("**/"))
                and path.is_file()
            ):
                found.append(path)
    return sorted(found)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for line in lines:
            if "\n" in line:
                raise ValueError(f"A line feed inside a line would misalign {path}: {line!r}")
            file.write(line + "\n")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (ValueError, RecursionError) as error:
        raise PivotlabError(f"{path} is damaged: it is not JSON") from error


def aligned_length(paths: Iterable[Path | ZipPath]) -> int:
    """Return how many segments parallel files hold: up to the last line that has text in any.

    Blank lines after that one do not count. Raise an error if a file ends before it.
    """
    line_counts, last_text = {}, {}
    for path in dict.fromkeys(paths):
        line_counts[path] = last_text[path] = 0
        for number, line in enumerate(stream_lines(path), 1):
            line_counts[path] = number
            if line.strip():
                last_text[path] = number
    longest = max(last_text, key=last_text.__getitem__)
    length = last_text[longest]
    for path, count in line_counts.items():
        if count < length:
            first, second = sorted([path, longest], key=list(line_counts).index)
            counts = {path: count, longest: length}
            raise PivotlabError(
                f"Parallel files differ in length: {first} has {counts[first]} lines, "
                f"{second} has {counts[second]}"
            )
    return length


def stream_parallel(first: Path | ZipPath, second: Path | ZipPath) -> Iterator[tuple[str, str]]:
    """Yield pairs of parallel lines. Raise an error if one file has text after the other ends."""
    for one, other in zip_longest(stream_lines(first), stream_lines(second)):
        if one is not None and other is not None:
            yield one, other
        elif (one or other or "").strip():
            aligned_length([first, second])  # raises the error, with both files' lengths


def matching_paths(folder: Path, name: str) -> list[Path]:
    """Return the existing paths that a name stands for in any direction, starting from `folder`."""
    if name.startswith("~/"):
        name = str(Path(name).expanduser())
    pattern = LANGUAGE_FIELD.sub("*", glob.escape(name))
    found = glob.glob(pattern, root_dir=folder)  # noqa: PTH207 - the pattern may be absolute
    return [folder / match for match in sorted(found) if (folder / match).exists()]
