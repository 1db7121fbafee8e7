"""Translating the tasks with the unadapted engine: out of English, into it, and round trips."""

from dataclasses import asdict, replace

from pivotlab.classify.tasks.plan import Plan
from pivotlab.classify.tasks.splits import DOMAIN, TRANSLATED, TaskSplit
from pivotlab.classify.translating.quality import quality_table
from pivotlab.classify.translating.translator import ExampleTranslator, TranslatedExamples
from pivotlab.core.settings import Section
from pivotlab.core.study import Study
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import Engine
from pivotlab.mt.model.layout import MODELS
from pivotlab.runtime.checkpoints import Checkpoint, find_checkpoint
from pivotlab.scoring.detection.detector import Detector


class TranslateTasksSettings(Section):
    engine: str  # the name of a model that the profile trains, a hub id or a folder
    runtime: Runtime
    beam: Decoding
    sampling: Decoding  # for translate-train, and for the first leg of a round trip

    def __post_init__(self) -> None:
        if self.beam.top_p is not None or self.sampling.top_p is None:
            raise ValueError("sampling needs top_p, and beam must not have it")


def find_engine(name: str, study: Study) -> Checkpoint:
    """Return the checkpoint of a model that the study trained, or else of a hub id or a folder."""
    models = study.data / "models"
    if study.has_translation_study and name in MODELS.read(models)["names"]:
        return replace(find_checkpoint(str(models / name)), name=name)
    return find_checkpoint(name)


def translate_tasks(study: Study, detector: Detector | None = None) -> None:
    """Translate the planned splits into `translated_tasks/`, and tabulate their faults."""
    settings = study.settings("translate_tasks", TranslateTasksSettings)
    plan, out = Plan.read(study.data), study.output("translated_tasks")
    splits, name, revision = plan.splits("translated_tasks"), settings.engine, None
    results: dict[TaskSplit, TranslatedExamples] = {}
    if splits:
        engine = Engine(find_engine(settings.engine, study), settings.runtime)
        name, revision = engine.checkpoint.name, engine.checkpoint.revision
        engine.require(split.direction for split in splits)
        translator = ExampleTranslator(engine, settings.beam, settings.sampling)
        with_pairs = {x for y in plan.adapted_engines() if y.way == DOMAIN for x in y.learns_from}
        for way_back in (False, True):  # a round trip's second leg needs its first
            wave = [split for split in splits if (split.origin in splits) == way_back]
            title = f"Translating the tasks {'back ' * way_back}with {name}"
            found = translator.write_all(title, wave, study.data, with_pairs)
            results |= dict(zip(wave, found, strict=True))
    table = quality_table(study, {x: results[x] for x in splits}, name, settings.runtime, detector)
    study.write_tables(translated_tasks=table.drop(columns="by_sentence"))
    TRANSLATED.write(out, **asdict(settings), revision=revision)
