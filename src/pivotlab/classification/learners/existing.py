"""A classifier that the user has already trained, as a learner that changes none of its weights."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.user.labels import label_key, usual_spellings
from pivotlab.classification.learners.base import ClassifierRun, Trained, TrainingSummary
from pivotlab.classification.learners.encoders import find_encoder
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import Checkpoint


def classifier_labels(classifier: Checkpoint) -> list[str]:
    """Return a classifier's labels in the order of its outputs, from its config.json alone.

    transformers calls an unnamed class `LABEL_3`, which stands for the label 3.
    """
    config = read_json(classifier.folder / "config.json")
    kinds = config.get("architectures") or []
    if not any(kind.endswith("ForSequenceClassification") for kind in kinds):
        raise PivotlabError(
            f"{classifier.name} is not a trained text classifier. To train one on it, give it as "
            "--encoder"
        )
    names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    labels = [re.sub(r"^LABEL_(\d+)$", r"\1", str(names[key])) for key in sorted(names, key=int)]
    if len(labels) < 2 or config.get("problem_type") not in (None, "single_label_classification"):
        raise PivotlabError(
            f"{classifier.name} gives a score or several labels, and pivotlab needs one label for "
            "each text"
        )
    if len(set(map(label_key, labels))) < len(labels):
        raise PivotlabError(f"Two outputs of {classifier.name} have the same label")
    return labels


def find_classifier(name: str) -> Checkpoint:
    """Find a trained classifier and check it, without fetching its weights."""
    classifier = find_encoder(name)
    classifier_labels(classifier)
    return classifier


def labels_as_in(examples: Iterable[Example], classifier: Checkpoint) -> list[str]:
    """Spell a classifier's labels as the examples do. Raise an error if it lacks one of theirs."""
    spellings = usual_spellings(example.label for example in examples)
    labels = [spellings.get(label_key(label), label) for label in classifier_labels(classifier)]
    if lacking := sorted(set(spellings.values()) - set(labels)):
        raise PivotlabError(f"{classifier.name} lacks the labels {', '.join(map(repr, lacking))}")
    return labels


def use_existing(run: ClassifierRun, settings: FinetuneSettings, state: Path) -> Trained:
    """Open the run's encoder as a classifier, with its labels spelt as the task's data has them."""
    from pivotlab.classification.learners.classifier import Classifier

    labels = labels_as_in(chain.from_iterable(run.train or run.tests), run.encoder)
    model = Classifier(run.encoder.folder, labels, settings.max_tokens)
    model.precision = settings.prediction_precision(run.encoder.folder)
    return Trained(model.to(hardware.announced_device()), [], TrainingSummary(0, None))
