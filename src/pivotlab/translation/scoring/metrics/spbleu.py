"""spBLEU: BLEU over the pieces of one SentencePiece model for all languages."""

from dataclasses import dataclass
from pathlib import Path

import sentencepiece as spm

from pivotlab.core.digests import file_digest
from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.downloads import fetch_unpinned
from pivotlab.translation.scoring.metrics.bleu import Bleu

FLORES200 = "flores200"
_FLORES200_URL = (
    "https://dl.fbaipublicfiles.com/large_objects/nllb/models/spm_200/"
    "flores200_sacrebleu_tokenizer_spm.model"
)


@dataclass(frozen=True)
class PieceModel:
    path: Path
    name: str  # shown in the metric's signature


def find_piece_model(model: str) -> PieceModel:
    """Find and check the model: `flores200`, which is downloaded, or a file."""

    def check(path: Path) -> None:
        try:
            spm.SentencePieceProcessor(model_file=str(path))
        except (OSError, RuntimeError) as error:
            raise ValueError("it is not a SentencePiece model") from error

    path = fetch_unpinned(_FLORES200_URL, check) if model == FLORES200 else Path(model).expanduser()
    try:
        check(path)
    except ValueError as error:
        raise PivotlabError(f"spBLEU cannot use {path}: {error}") from error
    name = FLORES200 if model == FLORES200 else "spm"
    return PieceModel(path, f"{name}-{file_digest(path)[:8]}")


class SpBleu(Bleu):
    def __init__(self, references: list[str], language: str, model: PieceModel) -> None:
        self._pieces = spm.SentencePieceProcessor(model_file=str(model.path))
        super().__init__(references, language, tokeniser="none")
        self.signature = self.signature.replace("tok:none", f"tok:{model.name}")

    def spaced(self, line: str) -> str:
        return " ".join(self._pieces.encode(line.rstrip(), out_type=str))
