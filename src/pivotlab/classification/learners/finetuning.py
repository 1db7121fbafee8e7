"""The fine-tuning learner: gradient updates of the whole encoder and a head."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.base import (
    ClassifierRun,
    Trained,
    TrainingSummary,
    training_accuracy,
)
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.core.sampling import chunks
from pivotlab.runtime import hardware
from pivotlab.runtime.console import log

if TYPE_CHECKING:
    from pivotlab.classification.learners.classifier import Classifier
    from pivotlab.training.loop import Batch

_PATIENCE = 3  # validations without improvement before stopping, unless `recipe` sets it
_PASS = 32  # on a CPU, one more pass costs about as much as this many tokens


def load(folder: Path) -> "Classifier":
    from pivotlab.classification.learners.classifier import Classifier

    return Classifier.load(folder).to(hardware.announced_device())


def finetune(run: ClassifierRun, settings: FinetuneSettings, state: Path) -> Trained:
    """Fine-tune the encoder and a new head, resuming from the checkpoint `state` if it exists."""
    import torch

    from pivotlab.classification.learners.classifier import Classifier, length
    from pivotlab.training.loop import TrainingData, fit

    examples, originals, held_out = run.examples(settings.held_out or 0)
    labels = [] if examples[0].choices else sorted({example.label for example in examples})
    torch.manual_seed(run.seed)
    model = Classifier(run.encoder.folder, labels, settings.max_tokens)
    model.precision = settings.prediction_precision(run.encoder.folder)
    model.encoder.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
    if settings.dropout is not None:
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = settings.dropout

    steps = settings.epochs_for(run) * math.ceil(len(examples) / settings.batch)
    training_data = TrainingData(
        run.title, run.seed, steps, _batches(model, examples, settings, run.seed)
    )
    recipe = settings.recipe_for(run.encoder.folder)
    if recipe.learning_rate != settings.recipe.learning_rate:
        log.info("%s gets the learning rate %g, for its size", run.title, recipe.learning_rate)
    if held_out:
        rows = sorted(((model.encode(x), x.label) for x in held_out), key=lambda x: length(x[0]))
        valid = [model.collate(*zip(*part, strict=True)) for part in chunks(rows, settings.batch)]
        training_data = replace(training_data, validation=lambda: valid)
        # Validate at most once per epoch's worth of originals, or noise would stop training early.
        interval = max(recipe.interval, math.ceil(len(originals) / settings.batch))
        recipe = replace(recipe, interval=interval, patience=recipe.patience or _PATIENCE)
    curve = fit(model, training_data, recipe, state)
    best = min(curve, key=lambda point: point["valid_loss"]) if held_out else curve[-1]
    summary = TrainingSummary(
        len(examples),
        training_accuracy(model, originals, settings.batch),
        updates=int(best["step"]),
        converged=best is not curve[-1] if held_out else None,
    )
    return Trained(model, curve, summary)


def _batches(
    model: "Classifier", examples: list[Example], settings: FinetuneSettings, seed: int
) -> Callable[[int], list["Batch"]]:
    from pivotlab.classification.learners.classifier import length

    @lru_cache(1)
    def order(epoch: int) -> list[int]:
        return list(np.random.default_rng([seed, epoch]).permutation(len(examples)))

    def batches(step: int) -> list["Batch"]:
        epoch, place = divmod(step, math.ceil(len(examples) / settings.batch))
        chosen = order(epoch)[place * settings.batch : (place + 1) * settings.batch]
        rows = [(model.encode(examples[index]), examples[index].label) for index in chosen]
        rows.sort(key=lambda row: length(row[0]))
        cuts = {*range(0, len(rows), math.ceil(len(rows) / settings.accumulate)), len(rows)}
        if hardware.device() == "cpu" and not model.skips_padding:
            lengths = [length(encoded) for encoded, _ in rows]
            cuts |= {x for part in pairwise(sorted(cuts)) for x in cuts_by_length(lengths, *part)}
        parts = (rows[start:end] for start, end in pairwise(sorted(cuts)))
        return [model.collate(*zip(*part, strict=True)) for part in parts]

    return batches


def cuts_by_length(lengths: list[int], start: int, end: int) -> list[int]:
    """Return where to cut the ascending `lengths[start:end]`, if the padding saved is worth it."""
    saved = {x: (x - start) * (lengths[end - 1] - lengths[x - 1]) for x in range(start + 1, end)}
    if max(saved.values(), default=0) <= _PASS:
        return []
    cut = max(saved, key=saved.__getitem__)
    return [*cuts_by_length(lengths, start, cut), cut, *cuts_by_length(lengths, cut, end)]
