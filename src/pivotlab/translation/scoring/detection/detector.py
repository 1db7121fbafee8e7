"""Identify a text's language, and measure the share of translations that are off target.

An identifier is a fastText model, or the model bundled in py3langid. A detector is an identifier
together with the languages that it recognises reliably.
"""

import struct
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pivotlab.core.errors import PivotlabError
from pivotlab.core.identification import langid
from pivotlab.core.manifests import Format
from pivotlab.core.varieties import any_language, find_group
from pivotlab.engines.model.conventions import normalise

DETECTOR = Format("detector", 1)
WEIGHTS = "detector.bin"
MIN_ACCURACY = 80.0  # the percentage of a language's references that a detector must recognise

LABEL = "__label__"
_EXPECTED_ODDS = 20  # prior odds of an expected language against any other
# The start of a fastText file: its magic number, its width and its number of labels.
_HEADER = struct.Struct("<i4xi60xi")
_MAGIC = 793712314
_SHAPE = struct.Struct("<qq")  # the rows and columns that precede a matrix of 4-byte floats


def as_input(text: str, lowercase: bool = True) -> str:
    """Return one fastText input line, without label markers or language-specific typography."""
    plain = normalise(text, "en")
    if lowercase:
        plain = plain.lower()
    return " ".join(plain.replace(LABEL, " ").split())


class Identifier(ABC):
    known: set[str]  # the languages that it can answer with

    @abstractmethod
    def languages(self, texts: Sequence[str]) -> list[str | None]:
        """Return the most likely language of each text, or None for an empty text."""

    def share_in(self, texts: Sequence[str], language: str) -> float:
        """Return the percentage of the texts that are identified as `language`."""
        return 100 * self.languages(texts).count(any_language(language)) / len(texts)


class FastText(Identifier):
    def __init__(self, weights: Path, lowercase: bool) -> None:
        import fasttext

        if weights.is_file():
            _require_whole(weights)
        try:
            self._model = fasttext.load_model(str(weights))
        except ValueError as error:
            raise PivotlabError(f"{weights} is not a fastText model") from error
        labels = self._model.get_labels()
        self._codes = {label: any_language(label.removeprefix(LABEL)) for label in labels}
        self.known = set(self._codes.values())
        self.weights = weights
        self.lowercase = lowercase

    def languages(self, texts: Sequence[str]) -> list[str | None]:
        if not texts:
            return []
        lines = [as_input(text, self.lowercase) for text in texts]
        labels, _ = self._model.predict(lines)
        return [
            self._codes[best[0]] if line and best else None
            for line, best in zip(lines, labels, strict=True)
        ]


def _require_whole(weights: Path) -> None:
    """Refuse a model that lacks its last matrix, because fastText would load it all the same."""
    with weights.open("rb") as file:
        magic, width, labels = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
        if magic != _MAGIC or weights.suffix == ".ftz":  # a .ftz file may compress that matrix
            return
        file.seek(max(0, weights.stat().st_size - 4 * labels * width - _SHAPE.size))
        if file.read(_SHAPE.size) != _SHAPE.pack(labels, width):
            raise PivotlabError(f"{weights} is damaged or incomplete. Copy or download it again.")


class Langid(Identifier):
    """The py3langid identifier, which needs no download. It favours the `expected` languages."""

    def __init__(self, expected: Collection[str]) -> None:
        self._model = langid(probabilities=True)
        # The label zxx stands for text in no language.
        self._codes = {label: any_language(label) for label in self._model.labels if label != "zxx"}
        self._expected = {any_language(language) for language in expected}
        self.known = set(self._codes.values())

    def languages(self, texts: Sequence[str]) -> list[str | None]:
        return [self._language(text) if text.strip() else None for text in texts]

    def _language(self, text: str) -> str:
        candidates = []
        for label, probability in self._model.rank(text[:2000]):
            if label in self._codes:
                language = self._codes[label]
                prior = _EXPECTED_ODDS if language in self._expected else 1
                candidates.append((language, probability * prior))
        best_language, _ = max(candidates, key=lambda candidate: candidate[1])
        return best_language


@dataclass(frozen=True)
class Detector:
    """A language identifier, with the languages on whose references it proved reliable."""

    identifier: Identifier
    reliable: Collection[str]
    min_accuracy: float = MIN_ACCURACY

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = DETECTOR.read(folder)
        identifier = FastText(folder / WEIGHTS, manifest["lowercase"])
        return cls(identifier, manifest["reliable"], manifest["min_accuracy"])

    def is_reliable(self, language: str) -> bool:
        return find_group(language, self.reliable) in self.reliable

    def off_target(
        self, texts: Sequence[str], language: str, genuine: Sequence[str] = ()
    ) -> float | None:
        """Return the percentage of texts not in `language`, or None if it cannot be measured.

        If the texts are from another domain than the references, pass as `genuine` some texts of
        that domain that are known to be in `language`. The identifier must recognise those too.
        """
        if not texts or not self.is_reliable(language):
            return None
        if genuine and self.identifier.share_in(genuine, language) < self.min_accuracy:
            return None
        return 100 - self.identifier.share_in(texts, language)
