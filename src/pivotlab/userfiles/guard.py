"""The guard that keeps a command from replacing a file that it reads."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path

from pivotlab.userfiles.formats import sheet_of
from pivotlab.userfiles.language_table import ADDED_TABLES

_STANDARD_INPUT = "/dev/stdin"  # a file, if the shell has redirected one to it


class Inputs:
    """The files and folders that a command reads.

    `arguments` may name them, also in lists, mappings and dataclasses. Language tables and the file
    on standard input always belong to them.
    """

    def __init__(self, *arguments: object) -> None:
        self.paths = list(_existing_paths([arguments, ADDED_TABLES, _STANDARD_INPUT]))

    def add(self, paths: Iterable[Path]) -> None:
        self.paths += paths

    def hold(self, file: Path, within: Path | None = None) -> bool:
        """Say whether an existing file is an input, by any of its names, or lies in an input.

        With `within`, an input folder counts only if it lies in there.
        """
        for path in self.paths:
            if not path.is_dir():
                with suppress(OSError):
                    if file.samefile(path):
                        return True
            elif within is None or path.resolve().is_relative_to(within.resolve()):
                places = file.resolve(), file.parent.resolve()  # the file may be a link
                if any(place.is_relative_to(path.resolve()) for place in places):
                    return True
        return False


def _existing_paths(values: Iterable[object]) -> Iterator[Path]:
    for value in values:
        if isinstance(value, str | Path):
            with suppress(OSError, ValueError, RuntimeError):  # a text that cannot be a path
                path = sheet_of(Path(value))[0].expanduser()
                if value != "" and path.exists():
                    yield path
        elif isinstance(value, list | tuple):
            yield from _existing_paths(value)
        elif isinstance(value, Mapping):
            yield from _existing_paths(value.values())
        elif is_dataclass(value):
            yield from _existing_paths(vars(value).values())
