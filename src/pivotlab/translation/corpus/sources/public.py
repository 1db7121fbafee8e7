"""Small public corpora with English on one side, pinned in public.tsv."""

from collections.abc import Iterator
from dataclasses import dataclass

from pivotlab.core.files import stream_lines, stream_parallel
from pivotlab.runtime.downloads import Pin, fetch, read_pins
from pivotlab.translation.corpus.sources.source import ParallelSource

_PINS = read_pins(__file__)


@dataclass(frozen=True)
class _Pinned:
    english: Pin
    other: Pin
    labels: Pin | None  # each Arabic line's dialect and script; only Standard Arabic is kept

    def __iter__(self) -> Iterator[tuple[str, str]]:
        pairs = stream_parallel(fetch(self.english), fetch(self.other))
        if self.labels is None:
            return pairs
        labelled = zip(pairs, stream_lines(fetch(self.labels)), strict=True)
        return (pair for pair, label in labelled if label == "ara")


def _sources(language: str, name: str, licence: str, *folders: str) -> list[ParallelSource]:
    sources = []
    for folder in folders:
        pin = _PINS.get(f"{folder}/{language}")
        if pin:
            pairs = _Pinned(_PINS[f"{folder}/en"], pin, _PINS.get(f"{folder}/labels"))
            sources.append(ParallelSource(language, name, licence, pairs, pin.url, pin.sha256))
    return sources


def tatoeba(language: str) -> list[ParallelSource]:
    """Return the Tatoeba Challenge's test files for a language, for use as training data."""
    folders = f"tatoeba/{language}", f"tatoeba/{language}-cyrillic"
    return _sources(language, "Tatoeba", "CC BY 2.0", *folders)


def tico19(language: str) -> list[ParallelSource]:
    return _sources(language, "TICO-19", "CC0", f"tico19/{language}")


def hornmt(language: str) -> list[ParallelSource]:
    return _sources(language, "HornMT", "CC BY 4.0", "hornmt")
