"""Training one translation model with pivotlab's own loop."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_json
from pivotlab.core.languages import ENGLISH
from pivotlab.engines.model.shortlist import write_shortlists
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.console import log
from pivotlab.training.curves import Point
from pivotlab.training.settings import OptimizerSettings, model_width
from pivotlab.translation.corpus.layout import CORPUS
from pivotlab.translation.train.own_loss import CROSS_ENTROPY, chosen_loss
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.train.starts import (
    Continued,
    Finetuned,
    Start,
    initial_model,
    shape_or_folder,
    with_tagging,
)


def train_model(
    name: str,
    start: Start,
    data: DataSettings,
    recipe: OptimizerSettings,
    corpus: Path,
    subwords: Path,
    record: Callable[[Point], None],
) -> Path:
    """Train a model, and return its folder in the work cache, with `model/` and `curve.json`.

    In data-parallel training, every process must call this. `record` gets each point of the curve.
    """
    import torch

    from pivotlab.runtime import group

    shape = shape_or_folder(start, weights=False)
    width = model_width(shape) if isinstance(shape, Path) else shape.width
    recipe = recipe.for_width(width)
    manifest = CORPUS.read(corpus)
    start = with_tagging(start, data.tag)
    own_loss = chosen_loss(data.loss, data.loss_options)
    continued = start if isinstance(start, Continued) else None

    def build(folder: Path) -> None:
        from pivotlab.training.loop import TrainingState, fit
        from pivotlab.training.parallel import ReplicatedState
        from pivotlab.translation.train.loss import TranslationLoss

        checkpoint = folder / "checkpoint.pt"
        out = folder / (f"model-{group.rank()}" if group.rank() else "model")
        shutil.rmtree(out, ignore_errors=True)
        torch.manual_seed(data.seed)
        model, vocabulary, origin = initial_model(
            start, [ENGLISH, *manifest["pairs"]], subwords, out
        )
        training_data, too_long, counts = build_training_data(
            name, data, corpus, vocabulary, start.positions, continued
        )
        state_class = ReplicatedState if group.size() > 1 else TrainingState
        if group.rank():  # other ranks needed the folder only to open mBART50's vocabulary
            shutil.rmtree(out, ignore_errors=True)
        loss = TranslationLoss(model, data.label_smoothing, vocabulary, own_loss)
        with hardware.threads_for(data.batch_tokens // data.accumulate * width):
            curve = fit(loss, training_data, recipe, checkpoint, record, state_class)
        if group.rank():
            return

        best = curve[-1] if continued else min(curve, key=lambda point: point["valid_loss"])
        model.save_pretrained(out)
        write_shortlists(out, counts)
        vocabulary.write(
            out,
            convention=manifest["convention"],
            parameters=model.num_parameters(only_trainable=True),
            trainer="pivotlab",
            loss=data.loss,
            loss_options=own_loss.recorded_options() if own_loss else {},
            precision=recipe.precision,
            steps=curve[-1]["step"],
            best_step=best["step"],
            valid_loss=best["valid_loss"],
            pairs_too_long=too_long,
            **origin,
        )
        write_json(folder / "curve.json", curve)
        checkpoint.unlink(missing_ok=True)

    # `start` has the tag, and the options of a loss that is not chosen change nothing.
    batching = replace(data, tag="source", loss=CROSS_ENTROPY, loss_options={})
    inputs = [start, batching, recipe, hardware.device(), own_loss and own_loss.fingerprint()]
    inputs += [manifest, corpus / "train", corpus / "valid"]
    if isinstance(start, Finetuned):  # it brings its own vocabulary
        inputs.append(find_checkpoint(start.checkpoint).revision)
    else:
        inputs.append(subwords)
    return group.cached_together("models", __name__, inputs, build)


def build_training_data(
    name: str,
    data: DataSettings,
    corpus: Path,
    vocabulary: Vocabulary,
    positions: int,
    continued: Continued | None = None,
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

    manifest = CORPUS.read(corpus)
    train, too_long = read_directions(corpus / "train", manifest["pairs"], vocabulary, positions)
    valid, _ = read_directions(corpus / "valid", manifest["pairs"], vocabulary, positions)
    if not train or not valid:
        raise PivotlabError(
            f"All training or all validation pairs exceed the model's {positions} positions"
        )
    extra = None
    if continued:
        added, left_out = read_pairs(continued.pairs, vocabulary, positions)
        if not added:
            raise PivotlabError(f"{name}: all new pairs exceed the model's {positions} positions")
        extra = added, continued.share
        too_long += left_out
    if too_long:
        log.warning(
            "%d pairs exceed the model's %d positions and are left out", too_long, positions
        )

    tokens = data.batch_tokens // data.accumulate + 1
    examples = [
        direction.example(*direction.pair(line)) for direction in valid for line in direction.lines
    ]
    validation = in_batches(examples, tokens, vocabulary.tagging.decoder)
    watched = watched_examples(valid, manifest["tiers"], manifest["multiparallel"], data.watched)
    curves = {
        curve: in_batches(examples, tokens, vocabulary.tagging.decoder)
        for curve, examples in watched.items()
    }
    if continued:
        # English-centric validation cannot show what the new pairs taught. So its loss is only
        # watched, and the model keeps its last weights.
        curves["valid"] = validation
    training_data = TrainingData(
        title=f"Training {name}",
        seed=data.seed,
        steps=data.steps,
        batches=BatchSampler(train, data, vocabulary, positions, extra),
        validation=None if continued else lambda: validation,
        watched=curves,
    )
    return training_data, too_long, subword_counts(train)
