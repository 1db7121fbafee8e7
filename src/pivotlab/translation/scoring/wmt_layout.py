"""Recognise the text files that WMT publishes, by their names.

A release's folder `txt` holds `sources`, `references` and `system-outputs`. From 2021 to 2023, a
file is named like `generaltest2022.cs-en.hyp.Online-B.en`, with `src`, `ref` or `hyp`. In 2024, the
files are `sources/en-de.txt`, `references/en-de.refA.txt` and `system-outputs/en-de/GPT-4.txt`.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import visible_files
from pivotlab.core.varieties import find_group, group_names
from pivotlab.runtime.console import log
from pivotlab.translation.scoring.hypotheses import Direction, DirectionSet, Key

SOURCE, REFERENCE, OUTPUT = "src", "ref", "hyp"

_DIRECTION = r"(?P<source>[a-z]{2,3})-(?P<target>[a-z]{2,3})"
# Each pattern matches the end of a file's absolute path.
_PATTERNS = [
    (SOURCE, rf"/[^/]+\.{_DIRECTION}\.src\.(?P=source)"),
    (REFERENCE, rf"/[^/]+\.{_DIRECTION}\.ref\.(?P<name>[^/]+)\.(?P=target)"),
    (OUTPUT, rf"/[^/]+\.{_DIRECTION}\.hyp\.(?P<name>[^/]+)\.(?P=target)"),
    (SOURCE, rf"/sources/{_DIRECTION}\.txt"),
    (REFERENCE, rf"/{_DIRECTION}\.(?P<name>ref[^/.]+)\.txt"),
    (OUTPUT, rf"/system-outputs/{_DIRECTION}/(?P<name>[^/]+)\.txt"),
]
_SUBFOLDERS = ("txt", "sources", "references", "system-outputs")


class WmtFile(NamedTuple):
    path: Path
    source: str  # the languages, as the file's name spells them
    target: str
    name: str  # of the system or the reference


def wmt_files(path: Path, kind: str) -> list[WmtFile]:
    """Return the files of one kind in a release or a part of it, which may be a single file."""
    found = []
    for file in _files(path):
        for pattern_kind, pattern in _PATTERNS:
            match = re.search(f"{pattern}$", file.absolute().as_posix())
            if match and pattern_kind == kind:
                name = match.groupdict().get("name", "")
                found.append(WmtFile(file, match["source"], match["target"], name))
    return found


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = visible_files(path)
    holds_directions = path.absolute().name == "system-outputs"
    for inner in sorted(path.iterdir()):
        if inner.is_dir() and (holds_directions or inner.name in _SUBFOLDERS):
            files += _files(inner)
    return files


class WmtFiles:
    """Sorts a release's files into the directions that have references, and that are wanted."""

    def __init__(self, references: Sequence[Path], wanted: tuple[str | None, str | None]) -> None:
        """`wanted` has the only source language and the only target language, or None for any."""
        found = [file for path in references for file in wmt_files(path, REFERENCE)]
        spellings = dict.fromkeys(code for file in found for code in (file.source, file.target))
        self._codes = group_names(spellings, keep_script=False)
        self.languages = list(dict.fromkeys(self._codes.values()))
        self._referenced = list(dict.fromkeys(map(self._direction, found)))
        self._directions = self._referenced
        for side, language in enumerate(wanted):
            if language:
                code = find_group(language, self.languages)
                self._directions = [pair for pair in self._directions if pair[side] == code]
        if not self._directions:
            listed = ", ".join(map("-".join, self._referenced))
            raise PivotlabError(f"--from and --to fit none of the references' directions: {listed}")

    def _direction(self, file: WmtFile) -> Direction:
        return self._codes.get(file.source, file.source), self._codes.get(file.target, file.target)

    def only_direction(self, path: Path) -> Direction:
        """Return the direction of a file that is not named as WMT's are."""
        if path.is_dir():
            raise PivotlabError(f"{path} holds no file that is named as WMT's are")
        if len(self._directions) > 1:
            raise PivotlabError(
                f"The name of {path} gives no direction. Choose one, as in --from cs --to en"
            )
        return self._directions[0]

    def _by_direction(self, paths: Sequence[Path], kind: str) -> dict[Direction, list[Path]]:
        files = defaultdict(list)
        for path in paths:
            found = wmt_files(path, kind)
            for file in found:
                files[self._direction(file)].append(file.path)
            if not found:
                files[self.only_direction(path)].append(path)
        return files

    def test_sets(
        self, references: Sequence[Path], sources: Path | None
    ) -> dict[Direction, DirectionSet]:
        """Without `sources`, take any sources that are in the folders of `references`."""
        holders = [sources] if sources else [x for x in references if wmt_files(x, SOURCE)]
        source_files = self._by_direction(holders, SOURCE)
        reference_files = self._by_direction(references, REFERENCE)
        sets = {}
        for direction in self._directions:
            source, *others = source_files.get(direction, [None])
            paths = tuple(dict.fromkeys(reference_files[direction]))
            names = {path.name.partition(".")[0] for path in paths if wmt_files(path, REFERENCE)}
            if others or len(names) > 1:
                raise PivotlabError(
                    f"There are several test sets for {'-'.join(direction)}. Give the files of one"
                )
            sets[direction] = DirectionSet(paths, source)
        return sets

    def outputs(self, paths: Sequence[Path]) -> dict[Key, Path]:
        outputs: dict[Key, Path] = {}
        unreferenced = set()
        for file in (file for path in paths for file in wmt_files(path, OUTPUT)):
            key = Key(file.name, *self._direction(file))
            if key.direction not in self._referenced:
                unreferenced.add("-".join(key.direction))
            if (
                key.direction in self._directions
                and outputs.setdefault(key, file.path) != file.path
            ):
                raise PivotlabError(
                    f"{outputs[key]} and {file.path} are the same system and direction"
                )
        if unreferenced:
            listed = ", ".join(sorted(unreferenced))
            log.warning("The outputs in %s are left out, as they have no references", listed)
        return outputs
