"""BLEU, chrF++ and spBLEU, exactly as sacrebleu computes them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sentencepiece as spm
from sacrebleu.metrics import BLEU, CHRF

from pivotlab.core.downloads import fetch_unpinned
from pivotlab.core.errors import PivotlabError
from pivotlab.core.fingerprints import file_digest
from pivotlab.scoring.blocks import BLOCKS, block_sums
from pivotlab.scoring.ngrams import Lines, Ngrams, Numbers

FLORES200 = "flores200"
_FLORES200_URL = (
    "https://dl.fbaipublicfiles.com/large_objects/nllb/models/spm_200/"
    "flores200_sacrebleu_tokenizer_spm.model"
)
# sacrebleu's default tokeniser splits at spaces, which these languages do not put between words.
_TOKENISERS = {"zh": "zh", **dict.fromkeys(("ja", "th", "km", "lo", "my", "bo"), "char")}


@dataclass(frozen=True)
class Pieces:
    """The SentencePiece model behind spBLEU."""

    path: Path
    name: str  # in the signature


def find_pieces(model: str) -> Pieces:
    """`flores200`, or a file."""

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
    return Pieces(path, f"{FLORES200 if model == FLORES200 else 'spm'}-{file_digest(path)[:8]}")


class _Bleu:
    """sacrebleu tokenises and applies the formula. Only the counting in between is ours."""

    def __init__(self, references: list[str], tokeniser: str) -> None:
        self.metric = BLEU(references=[[""]], tokenize=tokeniser)  # it signs with their number
        self._words = Ngrams(self._split(references), self.metric.max_ngram_order)

    def _split(self, lines: list[str]) -> list[list[str]]:
        return [self.metric.tokenizer(line.rstrip()).split() for line in lines]

    def statistics(self, lines: list[str]) -> Numbers:
        counts = self._words.count(self._split(lines))
        totals, _, references, matching = zip(*counts, strict=True)
        return np.column_stack([references[0], *matching, *totals])

    def score(self, sums: list[int]) -> float:
        order, smoothing = self.metric.max_ngram_order, self.metric.smooth_method
        wanted, matching, totals = sums[0], sums[1 : 1 + order], sums[1 + order :]
        return BLEU.compute_bleu(matching, totals, totals[0], wanted, smoothing).score


class _Chrf:
    def __init__(self, references: list[str]) -> None:
        self.metric = CHRF(references=[[""]], word_order=2)
        orders = self.metric.char_order, self.metric.word_order
        self._ngrams = list(map(Ngrams, self._split(references), orders))

    def _split(self, lines: list[str]) -> list[Lines]:
        characters = ["".join(line.split()) for line in lines]
        return [characters, list(map(self.metric._remove_punctuation, lines))]

    def statistics(self, lines: list[str]) -> Numbers:
        counts = (x for found in map(Ngrams.count, self._ngrams, self._split(lines)) for x in found)
        return np.column_stack([n for x in counts for n in (x.answerable, x.reference, x.matching)])

    def score(self, sums: list[int]) -> float:
        return self.metric._compute_f_score(sums)


class Scorer:
    """Scores any number of systems against one reference, which is analysed only once."""

    def __init__(self, references: list[str], language: str, pieces: Pieces | None = None) -> None:
        self._lines, self._pieces = len(references), pieces
        self._metrics: dict[str, _Bleu | _Chrf] = {
            "bleu": _Bleu(references, _TOKENISERS.get(language, "13a")),
            "chrf": _Chrf(references),
        }
        if pieces:
            self._model = spm.SentencePieceProcessor(model_file=str(pieces.path))
            self._metrics["spbleu"] = _Bleu(self._split(references), "none")

    def _split(self, lines: list[str]) -> list[str]:
        return [" ".join(self._model.encode(line.rstrip(), out_type=str)) for line in lines]

    def scores(self, lines: list[str]) -> dict[str, float]:
        return {name: score for name, (score,) in self.block_scores(lines, blocks=0).items()}

    def block_scores(self, lines: list[str], blocks: int = BLOCKS) -> dict[str, list[float]]:
        """Score all lines in each metric, and then again without each block of them."""
        if len(lines) != self._lines:
            raise ValueError(f"{len(lines)} hypotheses for {self._lines} references")
        scores = {}
        for name, metric in self._metrics.items():
            statistics = metric.statistics(self._split(lines) if name == "spbleu" else lines)
            scores[name] = list(map(metric.score, block_sums(statistics, blocks).tolist()))
        return scores

    def signatures(self) -> dict[str, str]:
        signed = {name: str(x.metric.get_signature()) for name, x in self._metrics.items()}
        if self._pieces:
            signed["spbleu"] = signed["spbleu"].replace("tok:none", f"tok:{self._pieces.name}")
        return signed
