"""Identify a text's language with a fastText model, or with the model bundled in py3langid."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.identification import langid
from pivotlab.core.varieties import any_language
from pivotlab.engines.model.conventions import normalise

LABEL = "__label__"
_EXPECTED = 20  # prior odds of an expected language against any other
# The start of a fastText file: its magic number, its width and its number of labels.
_HEADER, _MAGIC = struct.Struct("<i4xi60xi"), 793712314
_SHAPE = struct.Struct("<qq")  # the rows and columns that precede a matrix of 4-byte floats


def as_input(text: str, lowercase: bool = True) -> str:
    """Return one fastText input line, without label markers or language-specific typography."""
    plain = normalise(text, "en")
    return " ".join((plain.lower() if lowercase else plain).replace(LABEL, " ").split())


class Identifier(ABC):
    known: set[str]

    @abstractmethod
    def languages(self, texts: Sequence[str]) -> list[str | None]:
        """Return the most likely language of each text, or None for an empty text."""

    def share_in(self, texts: Sequence[str], language: str) -> float:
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
        self._codes = {x: any_language(x.removeprefix(LABEL)) for x in self._model.get_labels()}
        self.weights, self.lowercase, self.known = weights, lowercase, set(self._codes.values())

    def languages(self, texts: Sequence[str]) -> list[str | None]:
        lines = [as_input(text, self.lowercase) for text in texts]
        labels, _ = self._model.predict(lines) if lines else ([], [])
        return [
            self._codes[best[0]] if line and best else None
            for line, best in zip(lines, labels, strict=True)
        ]


def _require_whole(weights: Path) -> None:
    """Look for the matrix with which a fastText model ends. fastText loads a file without it."""
    with weights.open("rb") as file:
        magic, width, labels = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
        if magic != _MAGIC or weights.suffix == ".ftz":  # which may have compressed that matrix
            return
        file.seek(max(0, weights.stat().st_size - 4 * labels * width - _SHAPE.size))
        if file.read(_SHAPE.size) != _SHAPE.pack(labels, width):
            raise PivotlabError(f"{weights} is damaged or incomplete. Copy or download it again.")


class Langid(Identifier):
    """The py3langid identifier, which needs no download. It favours the `expected` languages."""

    def __init__(self, expected: Collection[str]) -> None:
        self._model = langid(probabilities=True)
        self._codes = {x: any_language(x) for x in self._model.labels if x != "zxx"}
        self._expected, self.known = set(map(any_language, expected)), set(self._codes.values())

    def languages(self, texts: Sequence[str]) -> list[str | None]:
        return [self._language(text) if text.strip() else None for text in texts]

    def _language(self, text: str) -> str:
        ranked = ((self._codes[x], p) for x, p in self._model.rank(text[:2000]) if x in self._codes)
        return max(ranked, key=lambda x: x[1] * (_EXPECTED if x[0] in self._expected else 1))[0]
