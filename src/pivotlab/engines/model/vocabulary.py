"""The vocabulary of a model that pivotlab trained or imported, and where its language tags go."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, Self

from pivotlab.core.files import read_json, write_json
from pivotlab.engines.model.architecture import EOS, UNK
from pivotlab.engines.model.layout import MODEL, SUBWORD_MODEL, SUBWORDS, tag

_SYMBOLS = "symbols.json"


@dataclass(frozen=True)
class Tagging:
    """Where language tags go. The defaults follow the EC40 paper's models trained from scratch."""

    encoder: Literal["source", "target"] | None = "target"  # whose tag starts the source
    decoder: bool = False  # whether the output starts with the target language's tag


class Vocabulary:
    """Subwords and tags. `symbols` lists them by id, if the ids differ from SentencePiece's."""

    def __init__(
        self,
        subwords: Path,
        tags: Mapping[str, str],
        tagging: Tagging,
        symbols: Sequence[str] | None = None,
    ) -> None:
        import sentencepiece as spm

        self.subwords = subwords
        self.tags = dict(tags)
        self.tagging = tagging
        self._model = spm.SentencePieceProcessor(model_file=str(subwords))
        self._renumbered = symbols is not None
        self.symbols = list(symbols or self._model.id_to_piece(list(range(len(self._model)))))
        self._ids = {symbol: index for index, symbol in enumerate(self.symbols)}
        self._tag_ids = {code: self._ids[symbol] for code, symbol in tags.items()}
        self._special = {*range(UNK + 1), *self._tag_ids.values()}

    @classmethod
    def joint(cls, subwords: Path, tagging: Tagging | None = None) -> Self:
        """Load the study's joint vocabulary from its `subwords` folder."""
        tags = {code: tag(code) for code in SUBWORDS.read(subwords)["languages"]}
        return cls(subwords / SUBWORD_MODEL, tags, tagging or Tagging())

    @classmethod
    def read(cls, model: Path) -> Self:
        facts = MODEL.read(model)
        symbols = read_json(model / _SYMBOLS) if (model / _SYMBOLS).exists() else None
        return cls(model / SUBWORD_MODEL, facts["tags"], Tagging(**facts["tagging"]), symbols)

    def write(self, model: Path, **facts: object) -> None:
        """Write the vocabulary and the manifest into a model folder that has its weights."""
        shutil.copyfile(self.subwords, model / SUBWORD_MODEL)
        if self._renumbered:
            write_json(model / _SYMBOLS, self.symbols)
        MODEL.write(model, tags=self.tags, tagging=vars(self.tagging), **facts)

    def encode(self, lines: list[str]) -> list[list[int]]:
        """Encode tokenised lines as ids. No text becomes a language tag or a special symbol."""
        split = partial(self._model.encode, out_type=str if self._renumbered else int)
        # SentencePiece starts threads when given a list, which pays only for many lines.
        found = split(lines) if len(lines) > 100 else list(map(split, lines))
        if not self._renumbered:
            return list(found)
        rows = ([self._ids.get(piece, UNK) for piece in row] for row in found)
        return [[UNK if index in self._special else index for index in row] for row in rows]

    def decode(self, ids: Sequence[int]) -> str:
        pieces = (self.symbols[index] for index in ids if index not in self._special)
        return " ".join(self._model.decode_pieces(list(pieces)).split())

    def frame(self, pieces: Sequence[int], source: str, target: str) -> tuple[list[int], list[int]]:
        """Return the encoder's input, with any tag and </s>, and the decoder's forced prefix."""
        framed = [*pieces, EOS]
        if self.tagging.encoder == "source":
            framed.insert(0, self._tag_ids[source])
        elif self.tagging.encoder == "target":
            framed.insert(0, self._tag_ids[target])
        prefix = [self._tag_ids[target]] if self.tagging.decoder else []
        return framed, prefix
