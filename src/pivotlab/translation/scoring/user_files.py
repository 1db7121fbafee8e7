"""Prepare what a user gives to `score` and `evaluate`: files or folders of text, and options."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import (
    UTF8,
    aligned_length,
    read_lines,
    stream_lines,
    visible_files,
    write_lines,
)
from pivotlab.core.languages import parse_direction
from pivotlab.core.settings import validate
from pivotlab.core.varieties import group_names
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.references import find_references, text_files
from pivotlab.translation.scoring.detection.building import adopt_detector
from pivotlab.translation.scoring.directions import ScoreSettings
from pivotlab.translation.scoring.hypotheses import (
    Direction,
    DirectionSet,
    Key,
    find_hypotheses,
    parallel_sets,
)
from pivotlab.translation.scoring.names import file_names
from pivotlab.translation.scoring.targets import Text
from pivotlab.translation.scoring.wmt_layout import OUTPUT, REFERENCE, WmtFiles, wmt_files

_LANGUAGE_AND_REGION = re.compile(r"\w+[-_][A-Z]{2}")  # such as pt-BR, which is no direction


@dataclass(frozen=True)
class UserFiles:
    sets: dict[Direction, DirectionSet]
    hypotheses: dict[Key, Path]
    parallel: Mapping[str, Path] | None = None  # a multi-parallel test set's files, by language

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(key.system for key in self.hypotheses))

    @property
    def references(self) -> dict[str, Path]:
        """Return one file of references for each language."""
        if self.parallel:
            return dict(self.parallel)
        return {target: testset.references[0] for (_, target), testset in self.sets.items()}


def match_files(
    references: Sequence[Path],
    hypotheses: Sequence[Path],
    sources: Path | None,
    direction: tuple[str | None, str | None],
) -> UserFiles:
    """Find each hypothesis's references and sources, and check that they all line up.

    Single files need the `direction`. In folders, the files' names give their directions.
    """
    paths = [*references, *hypotheses]
    if sources:
        paths.append(sources)
    for path in paths:
        if not path.exists():
            raise PivotlabError(f"{path} does not exist")
    if not references or not hypotheses:
        raise PivotlabError("Give --references and --hypotheses, or a folder as WMT publishes it")
    if wmt_files(references[0], REFERENCE):
        files = _from_wmt(references, hypotheses, sources, direction)
    elif len({path.is_dir() for path in paths}) > 1:
        raise PivotlabError(
            "Give --references and --hypotheses either all as files or all as folders"
        )
    elif not references[0].is_dir():
        files = _from_single_files(references, hypotheses, sources, *direction)
    elif any(direction):
        raise PivotlabError(
            "Leave out --from and --to: in folders, the files' names give the languages"
        )
    elif _files_by_direction(references[0]):
        files = _from_direction_folders(references, hypotheses, sources)
    elif sources:
        raise PivotlabError(
            f"Leave out --sources: {references[0]} is multi-parallel, so it holds the sources too"
        )
    else:
        files = _from_parallel_folders(references, hypotheses)
    _check_references(files.sets)
    return files


def _from_single_files(
    references: Sequence[Path],
    hypotheses: Sequence[Path],
    sources: Path | None,
    source: str | None,
    target: str | None,
) -> UserFiles:
    if not source or not target:
        raise PivotlabError("Single files need their languages, as in --from en --to de")
    codes = group_names([source, target], keep_script=False)
    source, target = codes[source], codes[target]
    if source == target:
        raise PivotlabError(f"The source and the target are both {source}")
    systems = zip(_system_names(hypotheses), hypotheses, strict=True)
    files = {Key(system, source, target): path for system, path in systems}
    return _lined_up({(source, target): DirectionSet(tuple(references), sources)}, files)


def _system_names(paths: Sequence[Path]) -> list[str]:
    names = file_names(paths)
    if names is None:
        raise PivotlabError("Each file of --hypotheses needs a name, or a folder, of its own")
    _refuse_controls(names)
    return names


def _refuse_controls(names: Iterable[str]) -> None:
    reserved = set(names) & set(CONTROLS)
    if reserved:
        raise PivotlabError(
            f"Rename the file or folder {min(reserved)}: that is the name of a control "
            "system, which pivotlab scores beside yours"
        )


def _from_wmt(
    references: Sequence[Path],
    hypotheses: Sequence[Path],
    sources: Path | None,
    wanted: tuple[str | None, str | None],
) -> UserFiles:
    """Match files in WMT's layout, in the directions from and into the `wanted` languages.

    Beside them, a user's own system may be a folder or, if there is one direction, a file.
    """
    published = WmtFiles(references, wanted)
    sets = published.test_sets(references, sources)
    files = published.outputs([path for path in hypotheses if wmt_files(path, OUTPUT)])
    _refuse_controls(key.system for key in files)
    own = [path for path in hypotheses if not wmt_files(path, OUTPUT)]
    added = _hypotheses_in([path for path in own if path.is_dir()], published.languages)
    single = [path for path in own if not path.is_dir()]
    for system, path in zip(_system_names(single), single, strict=True):
        added[Key(system, *published.only_direction(path))] = path
    for key, path in added.items():
        if key in files:
            raise PivotlabError(f"{files[key]} and {path} are the same system and direction")
        if key.direction in sets:
            files[key] = path
        elif not any(wanted):
            raise PivotlabError(f"{references[0]} has no references for {path}")
    if not files:
        raise PivotlabError("No file of --hypotheses is in a direction that has references")
    return _lined_up(sets, files)


def _from_parallel_folders(references: Sequence[Path], hypotheses: Sequence[Path]) -> UserFiles:
    """Match hypotheses with folders of `<language>.txt` files that translate the same lines."""
    first = find_references(references[0])
    further = [find_references(folder, fewest=1) for folder in references[1:]]
    files = _hypotheses_in(hypotheses, list(first))
    directions = dict.fromkeys(key.direction for key in files)
    return UserFiles(parallel_sets([first, *further], directions, files.values()), files, first)


def _from_direction_folders(
    references: Sequence[Path], hypotheses: Sequence[Path], sources: Path | None
) -> UserFiles:
    """Match hypotheses with folders of `<src>-<tgt>.txt` files: a test set for each direction."""
    first = _files_by_direction(references[0])

    def matching(folder: Path) -> dict[Direction, Path]:
        files = _files_by_direction(folder)
        if files.keys().isdisjoint(first):
            raise PivotlabError(f"{folder} holds no file named like one in {references[0]}")
        return files

    folders = [first, *map(matching, references[1:])]
    source_files = matching(sources) if sources else {}
    sets = {}
    for direction in first:
        paths = tuple(folder[direction] for folder in folders if direction in folder)
        sets[direction] = DirectionSet(paths, source_files.get(direction))
    languages = dict.fromkeys(language for direction in sets for language in direction)
    files = _hypotheses_in(hypotheses, list(languages))
    for key, path in files.items():
        if key.direction not in sets:
            raise PivotlabError(f"{references[0]} has no references for {path}")
    return _lined_up(sets, files)


def _files_by_direction(folder: Path) -> dict[Direction, Path]:
    """Return a folder's files if all are named like `en-de.txt`, and otherwise nothing."""
    directions = {}
    for path in text_files(folder):
        direction = parse_direction(path.stem, "-_")
        if not direction or _LANGUAGE_AND_REGION.fullmatch(path.stem):
            return {}
        directions[path] = direction
    languages = {language for direction in directions.values() for language in direction}
    codes = group_names(languages, keep_script=False)
    files = {(codes[source], codes[target]): path for path, (source, target) in directions.items()}
    if len(files) < len(directions):
        raise PivotlabError(f"Two files in {folder} are for the same direction")
    return files


def _hypotheses_in(folders: Sequence[Path], languages: Sequence[str]) -> dict[Key, Path]:
    files: dict[Key, Path] = {}
    for folder in folders:
        for key, path in find_hypotheses(folder, languages).items():
            if key in files and files[key] != path:
                raise PivotlabError(f"{files[key]} and {path} are the same system and direction")
            files[key] = path
    return files


def _lined_up(sets: Mapping[Direction, DirectionSet], hypotheses: dict[Key, Path]) -> UserFiles:
    """Check that each direction's files line up, and keep the directions that have an output.

    Directions with the same number of lines get the same `text_id`, as they may share their text.
    """
    kept = {}
    for direction in dict.fromkeys(key.direction for key in hypotheses):
        outputs = [path for key, path in hypotheses.items() if key.direction == direction]
        length = aligned_length([*sets[direction].files, *outputs])
        kept[direction] = replace(sets[direction], text_id=str(length), length=length)
    return UserFiles(kept, hypotheses)


def _check_references(sets: Mapping[Direction, DirectionSet]) -> None:
    """Refuse references that are empty or seem to be a table, and warn of blank lines."""
    lengths = {path: testset.length for testset in sets.values() for path in testset.references}
    for path, length in lengths.items():
        lines = [line.strip() for line in read_lines(path)[:length]]
        if not any(lines):
            raise PivotlabError(f"{path} holds no text")
        if sum("\t" in line for line in lines) > len(lines) / 2:
            raise PivotlabError(
                f"Most lines of {path} hold a tab. If that separates several references, or other "
                "columns, save each reference as a file of its own, and repeat --references"
            )
        blank = [number for number, line in enumerate(lines, 1) if not line]
        if blank:
            log.warning(
                "%s has %d blank lines, the first at line %d. They are scored as empty references",
                path,
                len(blank),
                blank[0],
            )


def score_settings(
    spbleu: str | None, comet: str | None, text: Text, ter: bool, plain_chrf: bool
) -> ScoreSettings:
    model = {"checkpoint": comet} if comet else None
    values = {
        "spbleu": spbleu,
        "comet": model,
        "references": text,
        "ter": ter,
        "chrf_plain": plain_chrf,
    }
    return validate(ScoreSettings, values, "")


def in_utf8(path: Path, encoding: str, scratch: Path) -> Path:
    """Copy a file, or a folder's text files, from `--encoding` into UTF-8, which scoring reads."""
    if encoding == UTF8 or not path.exists():
        return path
    copy = scratch / path.resolve().relative_to(path.resolve().anchor)
    if not path.is_dir():
        write_lines(copy, stream_lines(path, encoding))
        return copy
    copy.mkdir(parents=True, exist_ok=True)
    for file in visible_files(path, "**/*.[tT][xX][tT]"):
        write_lines(copy / file.relative_to(path), stream_lines(file, encoding))
    return copy


def optional_detector(
    model: str | None, references: Mapping[str, Path], folder: Path
) -> tuple[dict[str, pd.DataFrame], Path | None]:
    """Open the language detector that `--detector` names, and test it on the references."""
    if not model:
        return {}, None
    lines = {code: read_lines(path)[: aligned_length([path])] for code, path in references.items()}
    return {"detector": adopt_detector(model, lines, folder)}, folder
