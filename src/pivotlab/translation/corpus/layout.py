"""The layout of the test set and corpus folders, for code that only reads them."""

from pathlib import Path

from pivotlab.core.files import read_lines
from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import Format

TESTSETS = Format("testsets", 1)
CORPUS = Format("corpus", 1)


def read_testset(testsets: Path, split: str) -> dict[str, list[str]]:
    """Return the lines of the split `valid`, `test` or `references`, by language."""
    lines = {}
    for language in TESTSETS.read(testsets)["languages"]:
        path = testsets / split / f"{language}.txt"
        if path.exists():  # a validation set may lack a language
            lines[language] = read_lines(path)
    return lines


def sides(folder: Path, language: str) -> tuple[Path, Path]:
    """Return a language pair's English and non-English files, named as in the released EC40."""
    return folder / f"{ENGLISH}-{language}.{ENGLISH}", folder / f"{ENGLISH}-{language}.{language}"
