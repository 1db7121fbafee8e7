"""Translating the tasks with the unadapted engine: out of English, into it, and round trips."""

from dataclasses import asdict, replace

from pivotlab.classification.data.splits import DOMAIN, TRANSLATED, TaskSplit
from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.needs import missing_texts, require_abilities
from pivotlab.classification.translate.quality import quality_table
from pivotlab.classification.translate.translator import ExampleTranslator, TranslatedExamples
from pivotlab.core.settings import Section
from pivotlab.core.study import Study
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import Engine
from pivotlab.engines.external.missing import report_missing
from pivotlab.engines.model.layout import MODELS
from pivotlab.engines.registry import open_engine
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.scoring.detection.detector import Detector


class TranslateTasksSettings(Section):
    engine: str  # a model that the profile trains, a hub id, a folder or an engine file
    runtime: Runtime
    beam: Decoding
    sampling: Decoding  # for translate-train, and for the first leg of a round trip

    def __post_init__(self) -> None:
        if self.beam.top_p is not None or self.sampling.top_p is None:
            raise ValueError("sampling needs top_p, and beam must not have it")


def find_engine(name: str, runtime: Runtime, study: Study) -> Engine:
    """Open a model that the study trained, or else a hub id, a folder or an engine file."""
    models = study.data / "models"
    if study.has_translation_study and name in MODELS.read(models)["names"]:
        return ModelEngine(replace(find_checkpoint(str(models / name)), name=name), runtime)
    return open_engine(name, runtime)


def translate_tasks(
    study: Study, detector: Detector | None = None, engine: Engine | None = None
) -> None:
    """Translate the planned splits into `translated_tasks/`, and tabulate their faults.

    Without an `engine`, the one that the settings name is opened.
    """
    settings = study.settings("translate_tasks", TranslateTasksSettings)
    plan, out = Plan.read(study.data), study.output("translated_tasks")
    splits, name, revision = plan.splits("translated_tasks"), settings.engine, None
    results: dict[TaskSplit, TranslatedExamples] = {}
    if splits:
        engine = engine or find_engine(settings.engine, settings.runtime, study)
        name, revision = engine.name, engine.revision
        require_abilities(engine, plan)
        translator = ExampleTranslator(engine, settings.beam, settings.sampling)
        report_missing(missing_texts(translator, plan, study.data))
        with_pairs = {x for y in plan.adapted_engines() if y.way == DOMAIN for x in y.learns_from}
        for way_back in (False, True):  # a round trip's second leg needs its first
            wave = [split for split in splits if (split.origin in splits) == way_back]
            activity = "Translating the tasks back" if way_back else "Translating the tasks"
            found = translator.write_all(f"{activity} with {name}", wave, study.data, with_pairs)
            results |= dict(zip(wave, found, strict=True))
        engine.close()
    runtime = engine.describe() if engine else {}
    table = quality_table(study, {x: results[x] for x in splits}, name, runtime, detector)
    study.write_tables(translated_tasks=table.drop(columns="by_sentence"))
    TRANSLATED.write(out, **asdict(settings), revision=revision)
