"""Training one translation model with pivotlab's own loop."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_json
from pivotlab.core.languages import ENGLISH
from pivotlab.engines.model.shortlist import write_shortlists
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime import hardware
from pivotlab.runtime.console import log
from pivotlab.training.curves import Point
from pivotlab.training.settings import OptimizerSettings, model_width
from pivotlab.translation.corpus.layout import CORPUS
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.train.starts import Continued, Start, begin, blueprint, pretrained


def train_model(
    name: str,
    start: Start,
    data: DataSettings,
    recipe: OptimizerSettings,
    corpus: Path,
    subwords: Path,
    record: Callable[[Point], None],
) -> Path:
    """Train a model; return its cache entry (`model/`, `curve.json`). All ranks must call this."""
    import torch

    from pivotlab.runtime import group

    shape = blueprint(start, weights=False)
    recipe = recipe.for_width(model_width(shape) if isinstance(shape, Path) else shape.width)
    facts = CORPUS.read(corpus)
    more = start if isinstance(start, Continued) else None

    def build(folder: Path) -> None:
        from pivotlab.training.loop import TrainingState, fit
        from pivotlab.training.parallel import ReplicatedState
        from pivotlab.translation.train.loss import TranslationLoss

        state = folder / "checkpoint.pt"
        out = folder / (f"model-{group.rank()}" if group.rank() else "model")
        shutil.rmtree(out, ignore_errors=True)
        torch.manual_seed(data.seed)
        model, vocabulary, origin = begin(start, [ENGLISH, *facts["pairs"]], subwords, out)
        training_data, too_long, counts = build_training_data(
            name, data, corpus, vocabulary, start.positions, more
        )
        kind = ReplicatedState if group.size() > 1 else TrainingState
        if group.rank():  # other ranks needed the folder only to open mBART50's vocabulary
            shutil.rmtree(out, ignore_errors=True)
        loss = TranslationLoss(model, data.label_smoothing)
        curve = fit(loss, training_data, recipe, state, record, kind)
        if group.rank():
            return

        best = curve[-1] if more else min(curve, key=lambda point: point["valid_loss"])
        model.save_pretrained(out)
        write_shortlists(out, counts)
        vocabulary.write(
            out,
            convention=facts["convention"],
            parameters=model.num_parameters(only_trainable=True),
            trainer="pivotlab",
            precision=recipe.precision,
            steps=curve[-1]["step"],
            best_step=best["step"],
            valid_loss=best["valid_loss"],
            pairs_too_long=too_long,
            **origin,
        )
        write_json(folder / "curve.json", curve)
        state.unlink(missing_ok=True)

    text = [facts, corpus / "train", corpus / "valid"]
    symbols = checkpoint.revision if (checkpoint := pretrained(start)) else subwords
    inputs = [start, data, recipe, hardware.device(), text, symbols]
    return group.cached_together("models", __name__, inputs, build)


def build_training_data(
    name: str,
    data: DataSettings,
    corpus: Path,
    vocabulary: Vocabulary,
    positions: int,
    more: Continued | None = None,
) -> tuple[Any, int, dict[str, Any]]:
    """Return the `TrainingData`, the number of overlong pairs, and the corpus's subword counts."""
    from pivotlab.training.loop import TrainingData
    from pivotlab.translation.train.batches import (
        BatchSampler,
        in_batches,
        read_directions,
        read_pairs,
        subword_counts,
        watched_examples,
    )

    facts = CORPUS.read(corpus)
    train, too_long = read_directions(corpus / "train", facts["pairs"], vocabulary, positions)
    valid, _ = read_directions(corpus / "valid", facts["pairs"], vocabulary, positions)
    if not train or not valid:
        raise PivotlabError(f"All training or all validation pairs exceed {positions} positions")
    extra = None
    if more:
        added, left_out = read_pairs(more.pairs, vocabulary, positions)
        if not added:
            raise PivotlabError(f"{name}: all new pairs exceed the model's {positions} positions")
        extra, too_long = (added, more.share), too_long + left_out
    if too_long:
        log.warning("%d pairs exceed %d positions and are left out", too_long, positions)

    tokens = data.batch_tokens // data.accumulate + 1
    validation = in_batches([x.example(*x.pair(line)) for x in valid for line in x.lines], tokens)
    watched = watched_examples(valid, facts["tiers"], facts["multiparallel"], data.watched)
    curves = {group: in_batches(examples, tokens) for group, examples in watched.items()}
    training_data = TrainingData(
        f"Training {name}",
        data.seed,
        data.steps,
        BatchSampler(train, data, vocabulary, positions, extra),
        # English-centric validation cannot show what the new pairs taught, so it picks no weights.
        None if more else lambda: validation,
        curves | ({"valid": validation} if more else {}),
    )
    return training_data, too_long, subword_counts(train)
