"""The text pairs that an engine is adapted on: the source language's text, then its translation."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pivotlab.classification.data.examples import Examples
from pivotlab.core.files import stream_lines, write_lines

Pair = tuple[str, str]  # line breaks in a text become `<sep>` in training


@dataclass(frozen=True)
class StoredPairs:
    """Pairs that stay in their file, one JSON array per line, until they are iterated over."""

    path: Path

    def __iter__(self) -> Iterator[Pair]:
        for line in stream_lines(self.path):
            original, translation = json.loads(line)
            yield original, translation


@dataclass(frozen=True)
class DocumentPairs:
    """Whole examples beside their translations, with a line for each field."""

    originals: Examples
    translations: Examples

    def __iter__(self) -> Iterator[Pair]:
        """Skip a translation that lost a line, since it would teach the engine to invent text."""
        for original, translation in zip(self.originals, self.translations, strict=True):
            if _filled_lines(original.document) == _filled_lines(translation.document):
                yield original.document, translation.document


Pairs = list[Pair] | StoredPairs | DocumentPairs


def write_pairs(path: Path, pairs: Iterable[Pair]) -> StoredPairs:
    write_lines(path, (json.dumps(pair, ensure_ascii=False) for pair in pairs))
    return StoredPairs(path)


def _filled_lines(document: str) -> list[bool]:
    return [bool(line.strip()) for line in document.split("\n")]
