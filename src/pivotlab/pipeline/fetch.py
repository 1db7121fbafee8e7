"""`pivotlab fetch`: downloading all that a profile needs, for a later run without internet."""

from collections.abc import Iterable

from pivotlab.classification.data.benchmarks.building import read_tasks
from pivotlab.classification.data.benchmarks.settings import plan_tasks
from pivotlab.core.languages import ENGLISH
from pivotlab.core.scratch import scratch_folder
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.engines.registry import open_engine
from pivotlab.pipeline.profile import Profile, check_profile
from pivotlab.runtime.checkpoints import fetch_weights, find_checkpoint
from pivotlab.translation.corpus.building import SOURCES
from pivotlab.translation.corpus.testsets import build_testsets
from pivotlab.translation.translate import served_directions


def fetch_profile(profile: Profile, model: str) -> None:
    """Fill the work cache and the Hugging Face cache with a profile's data and models."""
    check_profile(profile, model)  # this fetches the metrics' and the detector's models
    plan = plan_tasks(profile.tasks, profile.gap.groups)
    for _ in read_tasks(profile.tasks, plan):
        pass  # reading a benchmark downloads it
    for names in profile.encoders.sources(model).values():
        for name in names:
            find_checkpoint(name)
    translation = profile.translate_tasks
    if translation.engine not in profile.train.starts:
        directions = {split.direction for split in plan.translated_splits()}
        _fetch_engine(open_engine(translation.engine, translation.runtime), directions)
    if profile.translation_study:
        _fetch_translation_study(profile)


def _fetch_translation_study(profile: Profile) -> None:
    languages = list(profile.testsets.languages)
    with scratch_folder() as scratch:
        build_testsets(profile.testsets, scratch)
    for name in profile.corpus.sources:
        SOURCES[name](profile.corpus, languages)
    for start in profile.train.finetuned.values():
        find_checkpoint(start.checkpoint)
    for name in profile.translate.pretrained.values():
        engine = open_engine(name, profile.translate.runtime)
        _fetch_engine(engine, served_directions(engine, [ENGLISH, *languages]))


def _fetch_engine(engine: Engine, directions: Iterable[tuple[str, str]]) -> None:
    for routed in {engine.route(*direction) for direction in directions}:
        if isinstance(routed, ModelEngine):
            fetch_weights(routed.checkpoint)
