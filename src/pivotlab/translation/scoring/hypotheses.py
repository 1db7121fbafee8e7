"""Find systems' translations: `<src>-<tgt>.txt` files, in one folder or a folder per system."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.varieties import find_group
from pivotlab.translation.corpus.alignment import aligned_length
from pivotlab.translation.corpus.references import text_files

Key = tuple[str, str, str]  # system, source, target

SAMPLES = ["system", "src", "tgt", "line", "text"]
_LINES = 2  # lines of each direction that the report quotes


def find_hypotheses(folder: Path, languages: Collection[str]) -> dict[Key, Path]:
    """Find the files of directions among `languages`. A folder's name names its system."""
    files = text_files(folder)
    inner = [x for x in sorted(folder.iterdir()) if x.is_dir() and not x.name.startswith(".")]
    found: dict[Key, Path] = {}
    for path in files + [path for system in inner for path in text_files(system)]:
        key = (path.parent.resolve().name, *_direction(path, languages))
        if key in found:
            raise PivotlabError(f"{found[key]} and {path} are the same direction")
        if key[0] in CONTROLS:
            raise PivotlabError(f"Rename {path.parent}: a control system has that name")
        found[key] = path
    if not found:
        raise PivotlabError(f"{folder} holds no file such as de-en.txt")
    return found


def samples(references: Mapping[str, Path], hypotheses: Mapping[Key, Path]) -> pd.DataFrame:
    """Return the same evenly spaced lines of every file. References have no `system` or `src`."""
    files = {("", "", code): path for code, path in references.items()} | dict(hypotheses)
    length = aligned_length(files.values())
    rows = [
        (*key, number, " ".join(text.split()))
        for key, path in files.items()
        for number, text in evenly_spaced(list(enumerate(read_lines(path)[:length], 1)), _LINES)
    ]
    return pd.DataFrame(rows, columns=SAMPLES)


def _direction(path: Path, languages: Collection[str]) -> tuple[str, str]:
    """Parse a file name into source and target. Codes may contain hyphens, as in `pt-BR-en.txt`."""
    name = path.stem
    cuts = (index for index, letter in enumerate(name) if letter in "-_")
    sides = ((name[:cut], name[cut + 1 :]) for cut in cuts)
    pairs = {(find_group(x, languages), find_group(y, languages)) for x, y in sides}
    known = [pair for pair in pairs if set(pair) <= set(languages) and pair[0] != pair[1]]
    if len(known) != 1:
        raise PivotlabError(
            f"{path} is not named <src>-<tgt>.txt after two of the references' languages: "
            + " ".join(languages)
        )
    return known[0]
