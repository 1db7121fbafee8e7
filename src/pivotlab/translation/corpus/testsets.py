"""Build multi-parallel validation and test sets as line-aligned `<language>.txt` files."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Literal

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, require_aligned, write_lines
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
        if strangers := [x for x in self.languages if x == ENGLISH or not LANGUAGES[x].tier]:
            raise ValueError(f"languages must be non-English and have a tier; remove {strangers}")


def _pinned(*names: str) -> list[str]:
    return [line for name in names if name in _PINS for line in read_lines(fetch(_PINS[name]))]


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
    splits = {"valid": settings.valid, "test": settings.test}
    folders = {x: Path(settings.folder, x) for x in splits if splits[x] == "files"}
    own = {split: read_references(find_references(folder)) for split, folder in folders.items()}
    for language in (ENGLISH, *settings.languages):
        name = f"{language}.txt"
        for split, source in splits.items():
            if split in own:
                raw = own[split].get(language, [])
            else:
                raw = _READERS[source](language, split)
            lines = [in_study_script(line, language) for line in raw]
            if lines:
                write_lines(out / split / name, lines)
                require_aligned(out / split / f"{ENGLISH}.txt", out / split / name)
            elif split == "test" or language == ENGLISH:
                raise PivotlabError(f"The {split} set `{source}` has no text in {language}")
        write_lines(out / "references" / name, evenly_spaced(lines, settings.lines))
    TESTSETS.write(
        out,
        valid=settings.valid,
        test=settings.test,
        test_lines=len(lines),
        scored_lines=len(evenly_spaced(lines, settings.lines)),
        languages=[ENGLISH, *settings.languages],
    )
