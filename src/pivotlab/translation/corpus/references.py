"""Find and check a user's references: a folder of line-aligned `<language>.txt` files."""

from collections.abc import Mapping
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import aligned_length, read_lines, stream_lines, visible_files
from pivotlab.core.languages import ENGLISH
from pivotlab.core.varieties import group_names
from pivotlab.translation.corpus.plausibility import check_pairs


def text_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() == ".txt"]


def find_references(folder: Path, fewest: int = 2) -> dict[str, Path]:
    """Map each language code to its file, and check that the files line up.

    A language that pivotlab does not know takes its code from the file's name.
    """
    paths = text_files(folder)
    codes = group_names([path.stem for path in paths], keep_script=False)
    files: dict[str, Path] = {}
    for path in paths:
        code = codes[path.stem]
        if code in files:
            raise PivotlabError(
                f"{files[code]} and {path} are both {code}. "
                "To keep two varieties apart, name their regions, as in pt-BR.txt and pt-PT.txt."
            )
        files[code] = path
    if len(files) < fewest:
        raise PivotlabError(f"{folder} needs at least two files such as en.txt and de.txt")
    aligned_length(files.values())
    for path in files.values():
        if not any(line.strip() for line in stream_lines(path)):
            raise PivotlabError(f"{path} holds no text")
    return files


def read_references(files: Mapping[str, Path]) -> dict[str, list[str]]:
    """Return each language's lines up to the last segment, checked against the English ones."""
    length = aligned_length(files.values())
    lines = {code: read_lines(path)[:length] for code, path in files.items()}
    for code, path in files.items():
        if code != ENGLISH and ENGLISH in files:
            pairs = zip(lines[ENGLISH], lines[code], strict=True)
            check_pairs(pairs, str(files[ENGLISH]), str(path))
    return lines
