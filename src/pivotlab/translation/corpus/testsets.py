"""Build multi-parallel validation and test sets as line-aligned `<language>.txt` files."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Literal

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, write_lines
from pivotlab.core.languages import EC40, ENGLISH, LANGUAGES, Code
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.settings import Count, Section, require_distinct
from pivotlab.engines.model.conventions import in_study_script
from pivotlab.runtime.downloads import fetch, read_pins
from pivotlab.translation.corpus.layout import TESTSETS
from pivotlab.translation.corpus.references import find_references, read_references
from pivotlab.translation.corpus.sources import massive, phrases

_PINS = read_pins(__file__)


class TestsetSettings(Section):
    valid: Literal["cldr", "ntrex", "massive", "files"]
    test: Literal["cldr", "flores", "massive", "files"]
    folder: str = "inputs/testsets"  # for `files`: holds <language>.txt in valid/ and test/
    lines: Count | None = None  # test lines to translate and score; all by default
    languages: tuple[Code, ...] = EC40  # besides English

    def __post_init__(self) -> None:
        require_distinct("languages", self.languages)
        unusable = [code for code in self.languages if code == ENGLISH or not LANGUAGES[code].tier]
        if unusable:
            raise ValueError(f"languages must be non-English and have a tier; remove {unusable}")


def _pinned(*names: str) -> list[str]:
    """Return the lines of those of the named downloads that testsets.tsv lists."""
    lines = []
    for name in names:
        if name in _PINS:
            lines += read_lines(fetch(_PINS[name]))
    return lines


def _cldr(language: str, split: str) -> list[str]:
    return [phrases.render(meaning, language) for meaning in islice(phrases.meanings(split), 200)]


def _massive(language: str, split: str) -> list[str]:
    if language not in massive.locales():
        return []
    partition = "dev" if split == "valid" else split
    return [row.text for row in massive.read_partition(partition, language)]


_READERS: dict[str, Callable[[str, str], list[str]]] = {
    "cldr": _cldr,
    "massive": _massive,
    "ntrex": lambda language, _: _pinned(f"ntrex/{language}"),
    "flores": lambda language, _: _pinned(f"flores/{language}/dev", f"flores/{language}/devtest"),
}


def build_testsets(settings: TestsetSettings, out: Path) -> None:
    """Write `valid/` and `test/` whole, and the scored slice of the test set to `references/`.

    A language missing from the validation set gets no file; `build_corpus` holds out pairs for it.
    """
    languages = [ENGLISH, *settings.languages]
    valid = _read_split(settings.valid, "valid", settings.folder, languages)
    test = _read_split(settings.test, "test", settings.folder, languages)
    references = {code: evenly_spaced(lines, settings.lines) for code, lines in test.items()}
    for split, texts in {"valid": valid, "test": test, "references": references}.items():
        for language, lines in texts.items():
            write_lines(out / split / f"{language}.txt", lines)
    TESTSETS.write(
        out,
        valid=settings.valid,
        test=settings.test,
        test_lines=len(test[ENGLISH]),
        scored_lines=len(references[ENGLISH]),
        languages=languages,
    )


def _read_split(source: str, split: str, folder: str, languages: list[str]) -> dict[str, list[str]]:
    """Return the lines of `valid` or `test` by language. English must be the first language."""
    if source == "files":
        available = read_references(find_references(Path(folder, split)))
    else:
        available = {language: _READERS[source](language, split) for language in languages}
    texts: dict[str, list[str]] = {}
    for language in languages:
        if not available.get(language):
            if split == "test" or language == ENGLISH:
                raise PivotlabError(f"The {split} set `{source}` has no text in {language}")
            continue
        texts[language] = [in_study_script(line, language) for line in available[language]]
        if len(texts[language]) != len(texts[ENGLISH]):
            raise PivotlabError(
                f"The {split} set `{source}` has {len(texts[ENGLISH])} lines in English, "
                f"but {len(texts[language])} in {language}"
            )
    return texts
