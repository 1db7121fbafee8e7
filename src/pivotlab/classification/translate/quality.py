"""Reference-free checks of translated splits: copied source text, and off-target output."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from pivotlab.classification.data.examples import read_examples
from pivotlab.classification.data.splits import TaskSplit
from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.translator import TranslatedExamples, origin_file
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.study import Study
from pivotlab.core.verdicts import ALARMING
from pivotlab.engines.model.conventions import match_key
from pivotlab.engines.survival import has_changed_numbers
from pivotlab.runtime.console import log
from pivotlab.translation.scoring.detection.building import DetectorSettings, choose_identifier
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
    "by_sentence",
]
_FAULTS = {
    "by_sentence": "lost a field, and is the vanilla engine's instead",
    "copied": "is a copy of its source",
    "off_target": "is not in the target language",
    "changed_numbers": "has lost or changed a number",
}
_EXAMINED = 10_000  # the most texts that are checked in a split, evenly spaced


def task_detector(study: Study) -> Detector:
    """Return the translation study's language detector, or else a pretrained one."""
    if study.has_translation_study:
        return Detector.read(study.data / "detector")
    model = study.settings("detector", DetectorSettings).model
    identifier = choose_identifier(model, Plan.read(study.data).languages)
    return Detector(identifier, identifier.known)


def quality_table(
    study: Study,
    results: Mapping[TaskSplit, TranslatedExamples],
    engine: str,
    runtime: Mapping[str, object],
    detector: Detector | None,
) -> pd.DataFrame:
    """Tabulate each split's translation faults, and warn of those that are frequent.

    Without a `detector`, the study's own is loaded when it is first needed.
    """
    plan, rows = Plan.read(study.data), []
    for split, result in results.items():
        detector = detector or task_detector(study)
        source, target = split.direction
        texts, translated = _texts(origin_file(split, study.data)), _texts(split.file(study.data))
        before, after = evenly_spaced(texts, _EXAMINED), evenly_spaced(translated, _EXAMINED)
        same = sum(match_key(a) == match_key(b) for a, b in zip(before, after, strict=True))
        # The detector is first validated on the task's test set in the target language, if any.
        tasks = (name for name, task in plan.tasks.items() if split.name in (name, task.training))
        files = (TaskSplit(name, "test", target).file(study.data) for name in tasks)
        genuine = next((_texts(path) for path in files if path.exists()), [])
        rates = {
            "by_sentence": result.fell_back,
            "copied": 100 * same / len(before),
            "off_target": detector.off_target(after, target, genuine),
            "changed_numbers": 100 * sum(map(has_changed_numbers, before, after)) / len(before),
        }
        for fault, rate in rates.items():
            if rate is not None and rate > ALARMING:
                log.warning(
                    "%s, the %s set translated %s→%s (%s): %.0f%% of the output %s",
                    split.name,
                    split.split,
                    source,
                    target,
                    split.way,
                    rate,
                    _FAULTS[fault],
                )
        row = asdict(split) | dict(runtime) | rates
        row |= {"src": source, "tgt": target, "engine": engine, "texts": len(texts)}
        if counts := result.counts:
            row |= asdict(counts) | {"unknown": 100 * counts.unknown_pieces / max(1, counts.pieces)}
            if counts.failed:
                log.warning(
                    "%s, the %s set translated %s→%s (%s): %d of %d sentences got no translation",
                    split.name,
                    split.split,
                    source,
                    target,
                    split.way,
                    counts.failed,
                    counts.sentences,
                )
        rows.append(row)
    return pd.DataFrame(rows, columns=_COLUMNS)


def _texts(path: Path) -> list[str]:
    return [text for example in read_examples(path) for text in example.fields]
