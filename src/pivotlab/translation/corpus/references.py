"""Find and check a user's references: a folder of line-aligned `<language>.txt` files."""

from collections.abc import Mapping
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, visible_files
from pivotlab.core.languages import ENGLISH
from pivotlab.core.varieties import group_names
from pivotlab.translation.corpus.alignment import aligned_length
from pivotlab.translation.corpus.plausibility import check_pairs


def text_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() == ".txt"]


def find_references(folder: Path, fewest: int = 2) -> dict[str, Path]:
    """Map each language code to its file. An unknown language takes its code from the file name."""
    found: dict[str, Path] = {}
    names = group_names((path.stem for path in text_files(folder)), keep_script=False)
    for path in text_files(folder):
        if (code := names[path.stem]) in found:
            raise PivotlabError(
                f"{found[code]} and {path} are both {code}. "
                "To keep two varieties apart, name their regions, as in pt-BR.txt and pt-PT.txt."
            )
        found[code] = path
    if len(found) < fewest:
        raise PivotlabError(f"{folder} needs at least two files such as en.txt and de.txt")
    aligned_length(found.values())
    for path in found.values():
        if not any(map(str.strip, read_lines(path))):
            raise PivotlabError(f"{path} holds no text")
    return found


def read_references(files: Mapping[str, Path]) -> dict[str, list[str]]:
    """Return each language's lines up to the last segment, checked against the English ones."""
    length = aligned_length(files.values())
    lines = {code: read_lines(path)[:length] for code, path in files.items()}
    for code, path in files.items():
        if code != ENGLISH and ENGLISH in files:
            pairs = zip(lines[ENGLISH], lines[code], strict=True)
            check_pairs(pairs, str(files[ENGLISH]), str(path))
    return lines
