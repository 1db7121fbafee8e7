"""Download OPUS corpora, as listed by the OPUS API or by an earlier build's sources.csv."""

import csv
import json
import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

from pivotlab.core.digests import digest, file_digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.core.languages import ENGLISH, Code
from pivotlab.core.settings import Count, Section
from pivotlab.runtime.cache import keyed
from pivotlab.runtime.console import log, progress
from pivotlab.runtime.downloads import Pin, download, fetch, fetch_unpinned
from pivotlab.translation.corpus.sources.source import MosesZip, ParallelSource
from pivotlab.userfiles.tables import read_user_table

with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as _file:
    _DEFAULTS = {row["corpus"]: row for row in csv.DictReader(_file, delimiter="\t")}

_PREFIX = "OPUS/"
_UNKNOWN_LICENCE = "See the corpus's page on OPUS"
_OTHER_CODES = {"no": ["nb"]}  # further codes under which OPUS lists a language


class OpusSettings(Section):
    api: str = "https://opus.nlpl.eu/opusapi/"
    corpora: dict[Code, tuple[str, ...]] = field(default_factory=dict)  # in place of the defaults
    exclude: tuple[str, ...] = ()  # corpora to leave out for every language
    saved: str | None = None  # the sources.csv of an earlier build, to use in place of the API
    label: str = ""  # part of the cache key of the API's answers; change it to query again
    connections: Count = 4

    def wanted(self, language: str) -> list[str]:
        """Return the names of the corpora to use for a language."""
        excluded = {name.casefold() for name in self.exclude}
        names = self.corpora.get(language, default_corpora(language))
        return [name for name in names if name.casefold() not in excluded]


def default_corpora(language: str) -> tuple[str, ...]:
    return tuple(name for name, row in _DEFAULTS.items() if language not in row["not_for"].split())


@dataclass(frozen=True)
class _Listed:
    """A corpus file to download, as the API or a saved list gives it."""

    language: str
    corpus: str
    url: str
    sha256: str = ""
    kilobytes: int = 0  # as the API lists it


def opus_bytes(settings: OpusSettings, languages: Sequence[str]) -> int | None:
    """Return the size of the files by the API, or None for a saved list, which gives no sizes."""
    if settings.saved:
        return None
    files = [file for language in languages for file in _resolve(settings, language)]
    return 1024 * sum(file.kilobytes for file in files)


def opus_sources(settings: OpusSettings, languages: Sequence[str]) -> list[ParallelSource]:
    """List the corpora of all languages, so that a wrong name fails early, then download them."""
    if settings.saved:
        listed = [file for file in _saved(Path(settings.saved)) if file.language in languages]
    else:
        listed = [file for language in languages for file in _resolve(settings, language)]
    sources = []
    pool = ThreadPoolExecutor(settings.connections)
    try:
        with progress("Downloading from OPUS", len(listed)) as bar:
            for source in pool.map(_fetch, listed):
                sources.append(source)
                bar.update()
    finally:
        pool.shutdown(cancel_futures=True)
    return sources


def _saved(path: Path) -> list[_Listed]:
    rows = read_user_table(path, ["language", "source", "url", "sha256"])
    return [
        _Listed(row.language("language"), row["source"][len(_PREFIX) :], row["url"], row["sha256"])
        for row in rows
        if row["source"].startswith(_PREFIX)
    ]


def _resolve(settings: OpusSettings, language: str) -> list[_Listed]:
    """Look up the URLs of a language's corpora, ignoring the API's empty or wrong line counts."""
    offered: dict[str, dict[str, _Listed]] = {}  # by the corpus's name in lower case, then by URL
    for code in (language, *_OTHER_CODES.get(language, ())):
        for row in _ask(settings, code):
            if {row["source"], row["target"]} == {ENGLISH, code} and row["url"].endswith(".zip"):
                size = int(row.get("size") or 0)
                file = _Listed(language, row["corpus"], row["url"], kilobytes=size)
                offered.setdefault(file.corpus.casefold(), {})[file.url] = file
    wanted = settings.wanted(language)
    missing = [name for name in wanted if name.casefold() not in offered]
    if missing == wanted or (missing and language in settings.corpora):
        names = sorted({file.corpus for files in offered.values() for file in files.values()})
        raise PivotlabError(
            f"OPUS has no {', '.join(missing) or 'chosen corpus'} for en-{language}. It offers: "
            f"{', '.join(names) or 'nothing'}. Choose with corpus.opus.corpora.{language}."
        )
    listed = []
    for name in wanted:
        files = offered.get(name.casefold(), {})
        listed += [files[url] for url in sorted(files)]
    return listed


def _ask(settings: OpusSettings, code: str) -> list[dict[str, str]]:
    """Query the API for a language's corpora. Cache the answer, as OPUS can be down for a week."""
    query = {"source": ENGLISH, "target": code, "preprocessing": "moses", "version": "latest"}
    url = f"{settings.api}?{urlencode(query)}"

    def check(path: Path) -> None:
        try:
            answer = json.loads(path.read_bytes() or "{}")
        except ValueError:
            raise ValueError("the answer is not JSON") from None
        if not isinstance(answer, dict) or not answer.get("corpora"):
            raise ValueError("the answer lists no corpora")

    def build(folder: Path) -> None:
        log.info("Asking OPUS for its list of en-%s corpora", code)
        download(url, folder / "answer.json", check, resumes=False)

    entry = keyed("opus-lists", digest(url, settings.label), build)
    return list(read_json(entry / "answer.json")["corpora"])


def _fetch(listed: _Listed) -> ParallelSource:
    def check(path: Path) -> None:
        if not zipfile.is_zipfile(path):
            raise ValueError("it is not a zip file")
        with zipfile.ZipFile(path) as archive:
            damaged = archive.testzip()
            if damaged:
                raise ValueError(f"{damaged} in it is damaged")

    # An OPUS URL includes the corpus's version, so it always refers to the same file.
    if listed.sha256:
        path = fetch(Pin(listed.url, listed.sha256))
    else:
        path = fetch_unpinned(listed.url, check)
    licence = _DEFAULTS.get(listed.corpus, {}).get("licence") or _UNKNOWN_LICENCE
    pairs = MosesZip(path, f"{listed.corpus} at {listed.url}")
    sha256 = listed.sha256 or file_digest(path)
    return ParallelSource(
        listed.language, _PREFIX + listed.corpus, licence, pairs, listed.url, sha256
    )
