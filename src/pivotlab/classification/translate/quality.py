"""Reference-free checks of translated splits: copied source text, and off-target output."""

from collections.abc import Collection, Mapping
from dataclasses import asdict

import pandas as pd

from pivotlab.classification.data.examples import all_fields
from pivotlab.classification.data.splits import Splits, TaskSplit
from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.translator import TranslatedExamples
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.varieties import language_name
from pivotlab.core.verdicts import ALARMING
from pivotlab.engines.engine import Engine
from pivotlab.engines.model.conventions import match_key
from pivotlab.engines.text.survival import has_changed_numbers
from pivotlab.runtime.console import log
from pivotlab.translation.scoring.detection.building import choose_identifier
from pivotlab.translation.scoring.detection.detector import Detector

_COLUMNS = [
    "name",
    "split",
    "way",
    "src",
    "tgt",
    "engine",
    "backend",
    "precision",
    "texts",
    "copied",
    "off_target",
    "changed_numbers",
    "in_parts",
    "cut",
    "unknown",
    "failed",
]
_ADAPTED_COLUMNS = [*_COLUMNS, "by_sentence"]
_FAULTS = {
    "by_sentence": "lost a field, and is the vanilla engine's instead",
    "copied": "is a copy of its source",
    "off_target": "is not in the target language",
    "changed_numbers": "has lost or changed a number",
}
_EXAMINED = 10_000  # the most texts that are checked in a split, evenly spaced


def pretrained_detector(model: str | None, languages: Collection[str]) -> Detector:
    """Return a language detector for a study that has not trained its own."""
    identifier = choose_identifier(model, languages)
    return Detector(identifier, identifier.known)


def quality_table(rows: list[dict[str, object]], adapted: bool = False) -> pd.DataFrame:
    """Return the table `translated_tasks`, or with `adapted` the table `adapted_tasks`."""
    columns = _ADAPTED_COLUMNS if adapted else _COLUMNS
    if len({row.get("seed") for row in rows}) > 1:  # the engine's training seeds
        columns = [*columns, "seed"]
    return pd.DataFrame(rows, columns=columns)


def check_translations(
    results: Mapping[TaskSplit, TranslatedExamples],
    splits: Splits,
    plan: Plan,
    engine: Engine,
    detector: Detector,
) -> list[dict[str, object]]:
    """Return a row of faults for each translated split, and warn of those that are frequent."""
    available = {**splits, **{split: result.examples for split, result in results.items()}}
    rows = []
    for split, result in results.items():
        source, target = split.direction
        texts = all_fields(available[split.origin])
        before = evenly_spaced(texts, _EXAMINED)
        after = evenly_spaced(all_fields(result.examples), _EXAMINED)
        copies = sum(match_key(a) == match_key(b) for a, b in zip(before, after, strict=True))
        rates = {
            "by_sentence": result.fell_back,
            "copied": 100 * copies / len(before),
            "off_target": detector.off_target(after, target, _genuine_texts(split, splits, plan)),
            "changed_numbers": 100 * sum(map(has_changed_numbers, before, after)) / len(before),
        }
        for fault, rate in rates.items():
            if rate is not None and rate > ALARMING:
                log.warning("%s: %.0f%% of the output %s", _title(split), rate, _FAULTS[fault])
        row: dict[str, object] = {
            "name": split.name,
            "split": split.split,
            "way": split.translation,
            "src": source,
            "tgt": target,
            "engine": engine.name,
            "texts": len(texts),
            **engine.describe(),
            **rates,
        }
        if counts := result.counts:
            row.update(asdict(counts), unknown=100 * counts.unknown_pieces / max(1, counts.pieces))
            if counts.failed:
                log.warning(
                    "%s: %d of %d sentences got no translation",
                    _title(split),
                    counts.failed,
                    counts.sentences,
                )
        rows.append(row)
    return rows


def _genuine_texts(split: TaskSplit, splits: Splits, plan: Plan) -> list[str]:
    """Return the task's own text in a split's target language, to validate the detector on."""
    for name, task in plan.tasks.items():
        test = task.test(name, split.direction[1])
        if split.name in (name, task.training) and test in splits:
            return all_fields(splits[test])
    return []


def _title(split: TaskSplit) -> str:
    source, target = map(language_name, split.direction)
    part = "training" if split.split == "train" else "test"
    return f"The {part} set of {split.name}, from {source} into {target} ({split.translation})"
