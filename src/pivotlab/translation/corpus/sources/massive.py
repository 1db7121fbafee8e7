"""MASSIVE 1.1 (FitzGerald et al., 2022): requests to a voice assistant, parallel in 52 locales.

It serves as a corpus source, as a validation and test set, and as an intent benchmark.
"""

import json
import shutil
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pivotlab.core.digests import file_digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines, visible_files
from pivotlab.core.languages import ENGLISH, language_code
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.settings import Section, Whole
from pivotlab.engines.model.conventions import match_key
from pivotlab.runtime.cache import keyed
from pivotlab.runtime.downloads import Pin, fetch
from pivotlab.translation.corpus.sources.source import ParallelSource

ARCHIVE = Pin(
    "https://amazon-massive-nlu-dataset.s3.amazonaws.com/amazon-massive-dataset-1.1.tar.gz",
    "4cba5faa11c71437928e17cb1b9b3d8b8e727e7ea363a3a9a8045e19c0491577",
)
FOLDER = Path("inputs", "massive")  # an unpacked copy here is used in place of the archive
ROWS = {"train": 11_514, "dev": 2_033, "test": 2_974}
_LOCALES = """
    af-ZA am-ET ar-SA az-AZ bn-BD ca-ES cy-GB da-DK de-DE el-GR en-US es-ES fa-IR fi-FI fr-FR he-IL
    hi-IN hu-HU hy-AM id-ID is-IS it-IT ja-JP jv-ID ka-GE km-KH kn-IN ko-KR lv-LV ml-IN mn-MN ms-MY
    my-MM nb-NO nl-NL pl-PL pt-PT ro-RO ru-RU sl-SL sq-AL sv-SE sw-KE ta-IN te-IN th-TH tl-PH tr-TR
    ur-PK vi-VN zh-CN zh-TW
"""


class MassiveSettings(Section):
    labelled: Whole = 0  # training examples kept out of the corpus, for the `massive` task


@dataclass(frozen=True)
class Utterance:
    id: str
    partition: str
    intent: str
    text: str


def locales() -> dict[str, str]:
    """Map each language of the language table that MASSIVE has to its locale."""
    by_language = {}
    for locale in _LOCALES.split():
        language = language_code(locale)
        if language:
            by_language[language] = locale
    return by_language


def read_partition(partition: str, language: str) -> list[Utterance]:
    """Return `train`, `dev` or `test` in one language, in the order of the English file."""
    english = _read_file(_find(ENGLISH))
    other = _read_file(_find(language))
    for key, original in english.items():
        found = other.get(key)
        if not found or (found.partition, found.intent) != (original.partition, original.intent):
            raise PivotlabError(
                f"{_find(language)} is not parallel to the English file, which has the id {key} "
                f"in {original.partition} with the intent {original.intent}"
            )
    return [other[key] for key, original in english.items() if original.partition == partition]


def require_languages(languages: Iterable[str]) -> None:
    """Raise an error if the MASSIVE file of any of these languages is missing or malformed."""
    for language in languages:
        if language in locales():
            read_partition("test", language)


def _copied_files() -> list[Path]:
    return visible_files(FOLDER, "**/*") if FOLDER.is_dir() else []


def _find(language: str) -> Path:
    name = f"{locales()[language]}.jsonl"
    copied = _copied_files()
    if not copied:
        return keyed("massive", ARCHIVE.sha256, _unpack) / name
    found = [path for path in copied if path.name.casefold() == name.casefold()]
    if len(found) != 1:
        raise PivotlabError(
            f"{FOLDER} has {len(found) or 'no'} files called {name}. Unpack one whole copy of "
            "MASSIVE 1.1 there, or empty the folder to have the official archive downloaded"
        )
    return found[0]


def _unpack(folder: Path) -> None:
    with tarfile.open(fetch(ARCHIVE)) as archive:
        for member in archive:
            content = archive.extractfile(member) if member.name.endswith(".jsonl") else None
            if content:
                with (folder / Path(member.name).name).open("wb") as file:
                    shutil.copyfileobj(content, file)


def _read_file(path: Path) -> dict[str, Utterance]:
    return _parse(path, file_digest(path))


@lru_cache(64)
def _parse(path: Path, content_digest: str) -> dict[str, Utterance]:
    """Return one locale's rows by id. The digest makes the cache miss when the file changes."""
    rows: dict[str, Utterance] = {}
    for number, line in enumerate(stream_lines(path), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            text = " ".join(fields["utt"].split())
            row = Utterance(str(fields["id"]), fields["partition"], fields["intent"], text)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PivotlabError(
                f"{path}, line {number}, is not a JSON object with id, partition, intent and utt. "
                "If the file was cut short, unpack MASSIVE again"
            ) from error
        if row.id in rows:
            raise PivotlabError(
                f"{path}, line {number}, repeats the id {row.id} in {row.partition}, after "
                f"{rows[row.id].partition}. MASSIVE's partitions must not overlap"
            )
        rows[row.id] = row
    counts = Counter(row.partition for row in rows.values())
    if counts != ROWS:
        raise PivotlabError(
            f"{path} has {_sizes(counts) or 'no'} rows, where MASSIVE 1.1 has {_sizes(ROWS)}"
        )
    return rows


def _sizes(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {partition}" for partition, count in counts.items())


@dataclass(frozen=True)
class _TrainingPairs:
    english: Path
    other: Path
    withheld: frozenset[str]  # the `match_key` of each labelled sentence, in every language

    def __iter__(self) -> Iterator[tuple[str, str]]:
        translations = _read_file(self.other)
        for key, row in _read_file(self.english).items():
            pair = row.text, translations[key].text
            if row.partition == "train" and self.withheld.isdisjoint(map(match_key, pair)):
                yield pair


def massive_sources(settings: MassiveSettings, languages: Sequence[str]) -> list[ParallelSource]:
    """Pair the training partition of each language with English, less the labelled examples.

    The `massive` task selects its training examples by the same rule, so it gets the withheld ones.
    """
    present = [code for code in languages if code in locales()]
    withheld = frozenset(
        match_key(row.text)
        for code in (ENGLISH, *present)
        for row in evenly_spaced(read_partition("train", code), settings.labelled)
    )
    note = (
        "Every language of MASSIVE translates the same English lines, and draws its own sample "
        "of them. So the languages share English lines, although no pair lacks English."
    )
    if settings.labelled:
        note += (
            f" {settings.labelled:,} training examples are kept for classification, and no pair "
            "has the text of one in any of these languages."
        )
    copied = bool(_copied_files())
    return [
        ParallelSource(
            code,
            f"MASSIVE 1.1 (the copy in {FOLDER.as_posix()})" if copied else "MASSIVE 1.1",
            "CC BY 4.0",
            _TrainingPairs(_find(ENGLISH), _find(code), withheld),
            url="" if copied else ARCHIVE.url,
            sha256=file_digest(_find(code)) if copied else ARCHIVE.sha256,
            note=note,
        )
        for code in present
    ]
