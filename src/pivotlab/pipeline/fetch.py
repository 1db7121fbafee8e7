"""`pivotlab fetch`: downloading all that a profile needs, for a later run without internet."""

from collections.abc import Iterable

from pivotlab.classification.data.benchmarks.building import read_tasks
from pivotlab.core.languages import ENGLISH
from pivotlab.core.scratch import scratch_folder
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.engines.registry import open_engine
from pivotlab.pipeline.classification_study import ClassificationStudy
from pivotlab.pipeline.profile import Profile, check_profile
from pivotlab.pipeline.task_models import given_engine
from pivotlab.pipeline.translation_study import TranslationStudy
from pivotlab.runtime.checkpoints import fetch_weights, find_checkpoint
from pivotlab.translation.corpus.building import SOURCES
from pivotlab.translation.corpus.testsets import build_testsets
from pivotlab.translation.translate import served_directions


def fetch_profile(profile: Profile, model: str) -> None:
    """Fill the work cache and the Hugging Face cache with a profile's data and models."""
    check_profile(profile, model)  # this fetches the metrics' and the detector's models
    if profile.translation:
        _fetch_translation_study(profile.translation)
    if profile.classification:
        _fetch_classification_study(profile.classification, model, bool(profile.engine_study))


def _fetch_classification_study(
    study: ClassificationStudy, model: str, trains_engine: bool
) -> None:
    plan = study.plan()
    for _ in read_tasks(study.tasks, plan):
        pass  # reading a benchmark downloads it
    for names in study.encoders.sources(model).values():
        for name in names:
            find_checkpoint(name)
    if not trains_engine:
        directions = {split.direction for split in plan.translated_splits()}
        _fetch_engine(given_engine(study.translate_tasks), directions)


def _fetch_translation_study(study: TranslationStudy) -> None:
    languages = list(study.testsets.languages)
    with scratch_folder() as scratch:
        build_testsets(study.testsets, scratch)
    for name in study.corpus.sources:
        SOURCES[name](study.corpus, languages)
    for start in study.train.finetuned.values():
        find_checkpoint(start.checkpoint)
    for name in study.translate.pretrained.values():
        engine = open_engine(name, study.translate.runtime)
        _fetch_engine(engine, served_directions(engine, [ENGLISH, *languages]))


def _fetch_engine(engine: Engine, directions: Iterable[tuple[str, str]]) -> None:
    for routed in {engine.route(*direction) for direction in directions}:
        if isinstance(routed, ModelEngine):
            fetch_weights(routed.checkpoint)
