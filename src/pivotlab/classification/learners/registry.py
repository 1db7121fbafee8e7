"""The learners that turn an encoder into a classifier. To add one, add a module and an entry."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pivotlab.classification.learners import existing, finetuning, probe
from pivotlab.classification.learners.base import (
    CLASSIFIER,
    PROBE,
    ClassifierRun,
    Trained,
    TrainedClassifier,
)
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.core.manifests import MANIFEST, Format
from pivotlab.runtime.checkpoints import Checkpoint


@dataclass(frozen=True)
class Learner:
    activity: str  # the heading for its runs in the printed plan
    describe: Callable[[FinetuneSettings], str]  # a sentence for the report
    train: Callable[[ClassifierRun, FinetuneSettings, Path], Trained]  # the path is for resuming
    stored_as: Format
    load: Callable[[Path], TrainedClassifier]
    precision: Callable[[FinetuneSettings, Checkpoint], str]  # in which it runs an encoder
    updates_encoder: bool  # whether it trains the encoder


LEARNERS = {
    "finetune": Learner(
        "Fine-tuning",
        lambda settings: "Each classifier is a fine-tuned encoder.",
        finetuning.finetune,
        CLASSIFIER,
        finetuning.load,
        lambda settings, encoder: settings.recipe_for(encoder.folder).precision,
        updates_encoder=True,
    ),
    "probe": Learner(
        "Probing",
        probe.describe,
        probe.train_probe,
        PROBE,
        probe.Probe.load,
        probe.precision,
        updates_encoder=False,
    ),
    "existing": Learner(
        "Using",
        lambda settings: "Each classifier was already trained, and is used as it is.",
        existing.use_existing,
        CLASSIFIER,
        finetuning.load,
        lambda settings, encoder: settings.prediction_precision(encoder.folder),
        updates_encoder=False,
    ),
}


def require_learner(settings: FinetuneSettings) -> None:
    """Raise ValueError if the settings name no known learner. Use it in `__post_init__`."""
    if settings.learner not in LEARNERS:
        raise ValueError(f"finetune.learner must be one of {', '.join(LEARNERS)}")


def load_classifier(folder: Path) -> TrainedClassifier:
    """Open a stored classifier with the learner that made it."""
    name = read_json(folder / MANIFEST)["format"]
    for learner in LEARNERS.values():
        if learner.stored_as.name == name:
            return learner.load(folder)
    raise PivotlabError(
        f"{folder} holds a {name}, which this version cannot open; upgrade pivotlab"
    )
