"""What a translation model's training can start from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pivotlab.core.settings import Count, Section, Share
from pivotlab.mt.model.architecture import Architecture, build_model
from pivotlab.mt.model.layout import MODEL
from pivotlab.mt.model.mbart50 import extend_mbart50
from pivotlab.mt.model.vocabulary import Tagging, Vocabulary
from pivotlab.runtime.checkpoints import Checkpoint, find_checkpoint


class Finetuned(Section):
    checkpoint: str  # a hub id or a folder of mBART50
    positions: Count = 256  # longer pairs are left out
    dropout: Share = 0.1


@dataclass(frozen=True)
class Retagged:
    """From scratch, with the language tags in other places than the paper's."""

    shape: Architecture
    tagging: Tagging

    @property
    def positions(self) -> int:
        return self.shape.positions


@dataclass(frozen=True)
class Continued:
    """A trained model goes on with further pairs, and ends with its last weights."""

    model: Path
    positions: int
    pairs: Path  # tokenised, a line for each: the two languages and the two texts, between tabs
    share: float  # of the examples; the rest are the corpus's


Start = Architecture | Finetuned | Retagged | Continued


def pretrained(start: Start) -> Checkpoint | None:
    return find_checkpoint(start.checkpoint) if isinstance(start, Finetuned) else None


def begin(
    start: Start, languages: list[str], subwords: Path, out: Path
) -> tuple[Any, Vocabulary, dict[str, object]]:
    """The model, its vocabulary, and what its manifest says of its origin."""
    if isinstance(start, Architecture):
        start = Retagged(start, Tagging())
    if isinstance(start, Retagged):
        vocabulary = Vocabulary.joint(subwords, start.tagging)
        return build_model(start.shape, len(vocabulary.symbols)), vocabulary, {}
    if isinstance(start, Continued):
        return _reopened(start.model)
    checkpoint = find_checkpoint(start.checkpoint)
    model, vocabulary, new = extend_mbart50(checkpoint, languages, start.dropout, out)
    origin = {"name": checkpoint.name, "revision": checkpoint.revision, "unseen": new}
    return model, vocabulary, {"pretrained": origin}


def _reopened(folder: Path) -> tuple[Any, Vocabulary, dict[str, object]]:
    from transformers import MBartForConditionalGeneration

    model: Any = MBartForConditionalGeneration.from_pretrained(folder, dtype="float32")
    origin = {key: value for key, value in MODEL.read(folder).items() if key == "pretrained"}
    for stack in (model.model.encoder, model.model.decoder):  # only mBART50's are learnt
        stack.embed_positions.weight.requires_grad_(bool(origin))
    return model, Vocabulary.read(folder), origin
