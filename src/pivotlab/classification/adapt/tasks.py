"""Adapting the engine to each task, and translating its test sets (Artetxe et al., 3.1.1)."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from pivotlab.classification.adapt.adaptation import Adaptation, AdaptSettings, adapt
from pivotlab.classification.adapt.pairs import write_pairs
from pivotlab.classification.data.examples import Example, read_examples
from pivotlab.classification.data.splits import ADAPTED, DOCUMENT, TRANSLATED, TaskSplit
from pivotlab.classification.plan import AdaptedEngine, Plan
from pivotlab.classification.translate.quality import quality_table
from pivotlab.classification.translate.translation import find_engine
from pivotlab.classification.translate.translator import (
    ExampleTranslator,
    TranslatedExamples,
    as_document,
    origin_file,
)
from pivotlab.core.errors import PivotlabError
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.study import Study
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.runtime.checkpoints import Checkpoint, fetch_weights
from pivotlab.runtime.console import log
from pivotlab.training.curves import Point, live_curves
from pivotlab.translation.scoring.detection.detector import Detector


def adapt_tasks(study: Study, detector: Detector | None = None) -> None:
    """Adapt the engine to each task, translate the test sets with it, and tabulate their faults."""
    settings, out = study.settings("adapt", AdaptSettings), study.output("adapted_tasks")
    made, curves = TRANSLATED.read(study.data / "translated_tasks"), study.curves("adapt")
    runtime = Runtime(**made["runtime"])
    decodings = [Decoding(**made[x]) for x in ("beam", "sampling")]
    results: dict[TaskSplit, TranslatedExamples] = {}
    engines, vanilla_name = {}, made["engine"]
    for wanted in Plan.read(study.data).adapted_engines():
        name, engine = f"{wanted.task}.{wanted.way}", find_engine(made["engine"], runtime, study)
        if not isinstance(engine, ModelEngine):
            raise PivotlabError(f"{engine.name} cannot be fine-tuned")
        vanilla = fetch_weights(engine.checkpoint)
        vanilla_name = vanilla.name
        if vanilla.revision != made["revision"]:
            raise PivotlabError(f"{vanilla.name} has changed; rerun translate_tasks with --force")
        with live_curves(curves, name) as record:
            checkpoint, engines[name] = _adapt(wanted, vanilla, settings, study.data, record)
        if settings.keep:
            shutil.copytree(checkpoint.folder, out / "engines" / name)
        translator = ExampleTranslator(ModelEngine(checkpoint, runtime), *decodings)
        found = translator.write_all(f"Translating with {name}", wanted.makes, study.data, ())
        results |= dict(zip(wanted.makes, found, strict=True))
        del translator  # free its memory before the next engine trains
    study.write_tables(
        adapted_tasks=quality_table(study, results, vanilla_name, made["runtime"], detector)
    )
    ADAPTED.write(out, engines=engines, **asdict(settings))


def _adapt(
    wanted: AdaptedEngine,
    vanilla: Checkpoint,
    settings: AdaptSettings,
    data: Path,
    record: Callable[[Point], None],
) -> tuple[Checkpoint, dict[str, int]]:
    documents, title = wanted.way == DOCUMENT, f"Adapting to {wanted.task}, {wanted.way}"
    with scratch_folder(data) as scratch:  # visible to other cluster nodes
        pairs = {split.language: split.sentence_pairs(data) for split in wanted.learns_from}
        for split in wanted.learns_from if documents else []:
            pairs[split.language] = scratch / split.language
            both = read_examples(origin_file(split, data)), read_examples(split.file(data))
            write_pairs(pairs[split.language], _document_pairs(*both))
        if not any(path.stat().st_size for path in pairs.values()):
            raise PivotlabError(
                f"{title}: there are no pairs to train on, because {vanilla.name} left a field of "
                "every example empty. Try another engine"
            )
        job = Adaptation(title, vanilla, pairs, documents, settings, wanted.makes[0].source)
        checkpoint, counts = adapt(job, record)
    if counts["too_long"]:
        log.warning("%s: %d training pairs were too long and left out", title, counts["too_long"])
    return checkpoint, counts


def _document_pairs(english: list[Example], other: list[Example]) -> Iterator[tuple[str, str]]:
    """Yield document pairs, except those that lost a line and would teach the engine to invent."""
    for pair in zip(map(as_document, english), map(as_document, other), strict=True):
        in_english, in_other = ([bool(line.strip()) for line in text.split("\n")] for text in pair)
        if in_english == in_other:
            yield pair
