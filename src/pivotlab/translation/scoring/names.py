"""Name systems and references after their files, and find the system that a user means."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from pivotlab.core.controls import CONTROLS
from pivotlab.translation.scoring.hypotheses import Key

_SEPARATOR = re.compile(r"([-_]|(?<!\d)\.|\.(?!\d))")  # but not the point in a version such as 3.5
_SHORTEST = 3  # characters of a shortened name, so that Online-A and Online-B stay as they are


def file_names(paths: Sequence[Path]) -> list[str] | None:
    """Name files after their stems, names or folders: the first that tells them apart, if any."""
    stems = [path.stem for path in paths]
    whole_names = [path.name for path in paths]
    folder_names = [path.resolve().parent.name for path in paths]
    for names in (stems, whole_names, folder_names):
        if len(set(names)) == len(paths):
            return without_shared_parts(names)
    return None


def without_shared_parts(names: Sequence[str]) -> list[str]:
    """Drop the words with which all names begin or end, as far as each keeps a readable name."""
    parts = [_SEPARATOR.split(name) for name in names]  # words, with a separator between each two
    for shared, rest in ((slice(-2, None), slice(-2)), (slice(2), slice(2, None))):
        while len(parts) > 1 and all(own[shared] == parts[0][shared] for own in parts):
            shorter = [own[rest] for own in parts]
            if not all(_is_readable("".join(own)) for own in shorter):
                break
            parts = shorter
    return ["".join(own) for own in parts]


def _is_readable(name: str) -> bool:
    return len(name) >= _SHORTEST and any(map(str.isalpha, name)) and name not in CONTROLS


def find_system(name: str, hypotheses: Mapping[Key, Path]) -> str | None:
    """Find a system by its name in any letter case, or by its file's. None means no one system."""
    systems = {key.system for key in hypotheses}
    if name in systems:
        return name
    matches = {system for system in systems if _folded(system) == _folded(name)}
    file_name = _folded(Path(name).name)
    if not matches:
        for key, path in hypotheses.items():
            if file_name in map(_folded, (key.system, path.name, path.stem)):
                matches.add(key.system)
    if not matches:  # a system may be named after its file's folder
        for key, path in hypotheses.items():
            if path == Path(name) or file_name == _folded(path.absolute().parent.name):
                matches.add(key.system)
    return matches.pop() if len(matches) == 1 else None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
