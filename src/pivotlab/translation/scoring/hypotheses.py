"""The files that are scored: the systems' translations, and each direction's test set."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import aligned_length, read_lines
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.varieties import find_group
from pivotlab.translation.corpus.references import text_files

Direction = tuple[str, str]  # the source language and the target language

SAMPLES = ["system", "src", "tgt", "line", "text"]
_SAMPLE_LINES = 2  # lines of each direction that the report quotes


class Key(NamedTuple):
    """One system in one direction."""

    system: str
    source: str
    target: str

    @property
    def direction(self) -> Direction:
        return self.source, self.target


@dataclass(frozen=True)
class DirectionSet:
    """One direction's test set: its references and, if it is known, its source text."""

    references: tuple[Path, ...]
    source: Path | None = None
    # Directions with the same `text_id` may translate the same lines, so the paired tests do not
    # treat their errors as independent.
    text_id: str = ""
    rotation: float = 0  # from 0 to 1: how far the control `unrelated` rotates the references
    length: int | None = None  # the number of test lines; any that follow in a file are blank

    @property
    def files(self) -> list[Path]:
        return [*self.references, self.source] if self.source else list(self.references)


def parallel_sets(
    folders: Sequence[Mapping[str, Path]], directions: Iterable[Direction], outputs: Iterable[Path]
) -> dict[Direction, DirectionSet]:
    """Make each direction's test set from multi-parallel folders, given as files by language.

    The first folder has the sources and the references, and any others have further references.
    Raise an error unless all these files and the systems' `outputs` line up.
    """
    languages = list(folders[0])
    sets = {}
    for source, target in directions:
        sets[source, target] = DirectionSet(
            references=tuple(folder[target] for folder in folders if target in folder),
            source=folders[0][source],
            # Each source language rotates by another amount, so that chance matches average out.
            rotation=languages.index(source) / len(languages),
        )
    files = [path for testset in sets.values() for path in testset.files]
    length = aligned_length([*files, *outputs])
    return {direction: replace(testset, length=length) for direction, testset in sets.items()}


def find_hypotheses(folder: Path, languages: Collection[str]) -> dict[Key, Path]:
    """Find the `<src>-<tgt>.txt` files in a folder and in the folders directly inside it.

    Each file belongs to a system that is named after the file's folder.
    """
    paths = text_files(folder)
    for inner in sorted(folder.iterdir()):
        if inner.is_dir() and not inner.name.startswith("."):
            paths += text_files(inner)
    hypotheses: dict[Key, Path] = {}
    for path in paths:
        direction = find_direction(path.stem, languages)
        if direction is None:
            raise PivotlabError(
                f"{path} is not named <src>-<tgt>.txt after two of the references' languages: "
                + " ".join(languages)
            )
        key = Key(path.parent.resolve().name, *direction)
        if key in hypotheses:
            raise PivotlabError(f"{hypotheses[key]} and {path} are the same direction")
        if key.system in CONTROLS:
            raise PivotlabError(
                f"Rename {path.parent}: `{key.system}` is the name of a control system, which "
                "pivotlab scores beside yours"
            )
        hypotheses[key] = path
    if not hypotheses:
        raise PivotlabError(f"{folder} holds no file such as de-en.txt")
    return hypotheses


def find_direction(name: str, languages: Collection[str]) -> Direction | None:
    """Read a name as two of the languages. Codes may contain hyphens, as in `pt-BR-en`."""
    readings = set()
    for index, letter in enumerate(name):
        if letter in "-_":
            source = find_group(name[:index], languages)
            target = find_group(name[index + 1 :], languages)
            if source in languages and target in languages and source != target:
                readings.add((source, target))
    return readings.pop() if len(readings) == 1 else None


def samples(references: Mapping[str, Path], hypotheses: Mapping[Key, Path]) -> pd.DataFrame:
    """Return the same few lines of every file, for the report to quote.

    The rows of references have an empty `system` and `src`.
    """
    files = {Key("", "", language): path for language, path in references.items()}
    files.update(hypotheses)
    quoted = evenly_spaced(range(aligned_length(files.values())), _SAMPLE_LINES)
    rows = []
    for key, path in files.items():
        lines = read_lines(path)
        rows += [(*key, index + 1, " ".join(lines[index].split())) for index in quoted]
    return pd.DataFrame(rows, columns=SAMPLES)
