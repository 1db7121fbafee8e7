"""Matching a user's hypotheses with references and sources, given as files or as folders."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.core.languages import parse_direction
from pivotlab.core.varieties import group_names
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.alignment import aligned_length
from pivotlab.translation.corpus.references import find_references, text_files
from pivotlab.translation.scoring.hypotheses import Key, find_hypotheses
from pivotlab.translation.scoring.testsets import Direction, DirectionSet, parallel_sets


@dataclass(frozen=True)
class UserFiles:
    sets: dict[Direction, DirectionSet]
    hypotheses: dict[Key, Path]
    parallel: Mapping[str, Path] | None = None  # a multi-parallel test set's files, by language

    @property
    def references(self) -> dict[str, Path]:
        """Return one file of references for each language."""
        return dict(self.parallel or {pair[1]: x.references[0] for pair, x in self.sets.items()})


def match_files(
    references: Sequence[Path],
    hypotheses: Sequence[Path],
    sources: Path | None,
    direction: tuple[str | None, str | None],
) -> UserFiles:
    """Check that all files line up. Single files need the `direction`, and folders name theirs."""
    paths = [*references, *hypotheses, *filter(None, [sources])]
    if absent := [path for path in paths if not path.exists()]:
        raise PivotlabError(f"{absent[0]} does not exist")
    if not (references and hypotheses) or len({path.is_dir() for path in paths}) > 1:
        raise PivotlabError(
            "Give --references and --hypotheses either all as files or all as folders"
        )
    if not references[0].is_dir():
        found = _from_files(references, hypotheses, sources, direction)
    elif any(direction):
        raise PivotlabError("--from and --to are for single files. In folders, the names give them")
    else:
        found = _from_folders(references, hypotheses, sources)
    lengths = {path: own.length for own in found.sets.values() for path in own.references}
    for path, length in lengths.items():
        _check_references(path, read_lines(path)[:length])
    return found


def _from_files(
    references: Sequence[Path],
    hypotheses: Sequence[Path],
    sources: Path | None,
    direction: tuple[str | None, str | None],
) -> UserFiles:
    if not (direction[0] and direction[1]):
        raise PivotlabError("Single files need their languages, as in --from en --to de")
    names = group_names([direction[0], direction[1]], keep_script=False)
    pair = names[direction[0]], names[direction[1]]
    if pair[0] == pair[1]:
        raise PivotlabError(f"The source and the target are both {pair[0]}")
    systems = zip(_system_names(hypotheses), hypotheses, strict=True)
    files = {(name, *pair): path for name, path in systems}
    return _lined_up({pair: DirectionSet(tuple(references), sources)}, files)


def _system_names(paths: Sequence[Path]) -> list[str]:
    """Name systems after their files or, where those share a name, the endings or the folders."""
    for names in (
        [x.stem for x in paths],
        [x.name for x in paths],
        [x.resolve().parent.name for x in paths],
    ):
        if len(set(names)) == len(paths):
            if taken := set(names) & set(CONTROLS):
                raise PivotlabError(f"Rename the file {min(taken)}: a control system has that name")
            return names
    raise PivotlabError("Each file of --hypotheses needs a name, or a folder, of its own")


def _from_folders(
    references: Sequence[Path], hypotheses: Sequence[Path], sources: Path | None
) -> UserFiles:
    if by_direction := _by_direction(references[0]):
        further = [_by_direction(folder) for folder in references[1:]]
        texts, sets = _by_direction(sources) if sources else {}, {}
        for pair, path in by_direction.items():
            paths = (path, *(folder[pair] for folder in further if pair in folder))
            sets[pair] = DirectionSet(paths, texts.get(pair))
        for folder, named in zip([*references[1:], sources], [*further, texts], strict=True):
            if folder and not set(named) & set(sets):
                raise PivotlabError(f"{folder} holds no file named like one in {references[0]}")
        files = _hypotheses(hypotheses, list(dict.fromkeys(x for pair in sets for x in pair)))
        if lacking := [path for key, path in files.items() if key[1:] not in sets]:
            raise PivotlabError(f"{references[0]} has no references for {lacking[0]}")
        return _lined_up(sets, files)
    if sources:
        raise PivotlabError(f"{references[0]} is multi-parallel, so it holds the sources too")
    folders = [find_references(references[0]), *(find_references(x, 1) for x in references[1:])]
    files = _hypotheses(hypotheses, list(folders[0]))
    directions = dict.fromkeys(key[1:] for key in files)
    return UserFiles(parallel_sets(folders, directions, files.values()), files, folders[0])


def _by_direction(folder: Path) -> dict[Direction, Path]:
    """Return a folder's files if all are named like `en-de.txt`, and not like `pt-BR.txt`."""
    pairs = {path: parse_direction(path.stem, "-_") for path in text_files(folder)}
    named = {x: y for x, y in pairs.items() if y and not re.fullmatch(r"\w+[-_][A-Z]{2}", x.stem)}
    if len(named) < len(pairs):
        return {}
    names = group_names({x for pair in named.values() for x in pair}, keep_script=False)
    found = {(names[pair[0]], names[pair[1]]): path for path, pair in named.items()}
    if len(found) < len(named):
        raise PivotlabError(f"Two files in {folder} are for the same direction")
    return found


def _hypotheses(folders: Sequence[Path], languages: Sequence[str]) -> dict[Key, Path]:
    found: dict[Key, Path] = {}
    for key, path in (x for folder in folders for x in find_hypotheses(folder, languages).items()):
        if found.setdefault(key, path) != path:
            raise PivotlabError(f"{found[key]} and {path} are the same system and direction")
    return found


def _lined_up(sets: Mapping[Direction, DirectionSet], hypotheses: dict[Key, Path]) -> UserFiles:
    """Check that each direction's files line up, and keep the directions that have an output.

    Directions with as many lines are marked as ones that may translate the same lines.
    """
    measured = {}
    for pair in dict.fromkeys(key[1:] for key in hypotheses):
        outputs = [path for key, path in hypotheses.items() if key[1:] == pair]
        length = aligned_length([*sets[pair].files, *outputs])
        measured[pair] = replace(sets[pair], lines=str(length), length=length)
    return UserFiles(measured, hypotheses)


def _check_references(path: Path, lines: list[str]) -> None:
    if not any(map(str.strip, lines)):
        raise PivotlabError(f"{path} holds no text")
    if 2 * sum("\t" in line.strip() for line in lines) > len(lines):
        raise PivotlabError(
            f"Most lines of {path} hold a tab. If that separates several references, or other "
            "columns, save each reference as a file of its own, and repeat --references"
        )
    if blank := [number for number, line in enumerate(lines, 1) if not line.strip()]:
        log.warning(
            "%s has %d blank lines, the first at line %d. They are scored as empty references",
            path,
            len(blank),
            blank[0],
        )
