"""The starting points of training: random weights, mBART50 or a model trained earlier."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pivotlab.core.settings import Count, Section, Share
from pivotlab.engines.model.architecture import Architecture, build_model
from pivotlab.engines.model.layout import MODEL
from pivotlab.engines.model.mbart50 import extend_mbart50
from pivotlab.engines.model.vocabulary import Tagging, Vocabulary
from pivotlab.runtime.checkpoints import find_checkpoint


class Finetuned(Section):
    """A pretrained mBART50 model, with new tags for the languages that it lacks."""

    checkpoint: str  # the hub id or folder of an mBART50 model
    positions: Count = 256  # maximum length in tokens; longer pairs are left out
    dropout: Share = 0.1


@dataclass(frozen=True)
class Retagged:
    """A model trained from scratch, with its language tags placed as `tagging` says."""

    shape: Architecture
    tagging: Tagging

    @property
    def positions(self) -> int:
        return self.shape.positions


@dataclass(frozen=True)
class Continued:
    """A trained model that is trained further with extra pairs, and keeps its last weights."""

    model: Path
    positions: int
    pairs: Path  # a TSV file: source and target language, then the two tokenised texts
    share: float  # fraction of examples drawn from `pairs`; the rest come from the corpus


Start = Architecture | Finetuned | Retagged | Continued


def shape_or_folder(start: Start, weights: bool = True) -> Architecture | Path:
    """Return the shape of a model that starts from scratch, or else the folder it starts from."""
    if isinstance(start, Continued):
        return start.model
    if isinstance(start, Finetuned):
        return find_checkpoint(start.checkpoint, weights=weights).folder
    return start.shape if isinstance(start, Retagged) else start


def with_tagging(start: Start, tag: str) -> Finetuned | Retagged | Continued:
    """Apply the setting `tag` to a model that starts from scratch. Others keep their own tags."""
    if not isinstance(start, Architecture):
        return start
    return Retagged(start, Tagging(None, decoder=True) if tag == "decoder" else Tagging())


def initial_model(
    start: Finetuned | Retagged | Continued, languages: list[str], subwords: Path, out: Path
) -> tuple[Any, Vocabulary, dict[str, object]]:
    """Return the initial model, its vocabulary, and the manifest fields that give its origin."""
    if isinstance(start, Retagged):
        vocabulary = Vocabulary.joint(subwords, start.tagging)
        return build_model(start.shape, len(vocabulary.symbols)), vocabulary, {}
    if isinstance(start, Continued):
        return _reopen(start.model)
    checkpoint = find_checkpoint(start.checkpoint)
    model, vocabulary, unseen = extend_mbart50(checkpoint, languages, start.dropout, out)
    origin = {"name": checkpoint.name, "revision": checkpoint.revision, "unseen": unseen}
    return model, vocabulary, {"pretrained": origin}


def _reopen(folder: Path) -> tuple[Any, Vocabulary, dict[str, object]]:
    from transformers import MBartForConditionalGeneration

    model: Any = MBartForConditionalGeneration.from_pretrained(folder, dtype="float32")
    origin = {key: value for key, value in MODEL.read(folder).items() if key == "pretrained"}
    for stack in (model.model.encoder, model.model.decoder):  # only mBART50 learns its positions
        stack.embed_positions.weight.requires_grad_(bool(origin))
    return model, Vocabulary.read(folder), origin
