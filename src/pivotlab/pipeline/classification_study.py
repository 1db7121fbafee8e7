"""The settings of a profile's classification study, and their check before any long work."""

from typing import TYPE_CHECKING

from pivotlab.classification.adapt.adaptation import AdaptSettings
from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.classification.data.benchmarks.settings import (
    GapSettings,
    Tasks,
    find_benchmark,
    plan_tasks,
)
from pivotlab.classification.learners.existing import find_classifier, labels_as_in
from pivotlab.classification.learners.registry import require_learner
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.plan import Plan
from pivotlab.classification.roles import EncoderSettings
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL, STRATEGIES
from pivotlab.classification.translate.needs import require_abilities
from pivotlab.classification.translate.splits import TranslateTasksSettings
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Section
from pivotlab.pipeline.engine_checks import require_splitter, require_versioned
from pivotlab.pipeline.task_models import given_engine
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.sources import massive

if TYPE_CHECKING:
    from pivotlab.pipeline.translation_study import TranslationStudy

# The beginnings of the hub ids of the English encoders that the built-in profiles name.
_ENGLISH_ENCODERS = ("sentence-transformers/all-", "FacebookAI/roberta-", "microsoft/deberta-")


class ClassificationStudy(Section):
    tasks: Tasks
    gap: GapSettings
    translate_tasks: TranslateTasksSettings
    adapt: AdaptSettings
    encoders: EncoderSettings
    finetune: FinetuneSettings
    accuracy: AccuracySettings

    def __post_init__(self) -> None:
        require_learner(self.finetune)
        plan = self.plan()
        for task, methods in self.finetune.keep.items():
            if task not in plan.tasks or not set(methods) <= set(plan.tasks[task].methods):
                raise PivotlabError(
                    f"finetune.keep.{task} names a task or a method that does not run"
                )

    def plan(self) -> Plan:
        return plan_tasks(self.tasks, self.gap.groups)

    def check(self, model: str, engine_study: "TranslationStudy | None") -> None:
        """Check the study's data and models. `engine_study` trains the engine, if any does."""
        if "massive" in self.tasks:
            _check_massive(self, engine_study)
        _check_source_encoder(self, model)
        _check_classifier(self)
        _check_engine(self, engine_study)


def _check_massive(study: ClassificationStudy, engine_study: "TranslationStudy | None") -> None:
    """Check that MASSIVE's files are readable, and that the engine never sees labelled examples."""
    task = study.tasks["massive"]
    if engine_study and "massive" in engine_study.corpus.sources:
        withheld = engine_study.corpus.massive.labelled
        if task.train != withheld:
            raise PivotlabError(
                "The engine would be trained on human translations of the labelled examples. "
                f"Set tasks.massive.train ({task.train or 'all'}) and corpus.massive.labelled "
                f"({withheld}) to the same number"
            )
    massive.require_languages([ENGLISH, *study.plan().tasks["massive"].languages])


def _check_source_encoder(study: ClassificationStudy, model: str) -> None:
    """Refuse an English encoder for translate-test if a task is labelled in another language."""
    sources = study.encoders.sources(model)
    (encoder,) = sources[MONOLINGUAL]
    for name, task in study.plan().tasks.items():
        is_used = any(STRATEGIES[method].encoder == MONOLINGUAL for method in task.methods)
        if task.source == ENGLISH or not is_used or encoder in sources[MULTILINGUAL]:
            continue
        advice = (
            f"{name} is trained on {task.source}, "
            "so encoders.english must be an encoder of that language"
        )
        if encoder.startswith(_ENGLISH_ENCODERS):
            raise PivotlabError(f"{advice}. {encoder} knows only English")
        log.warning("%s", advice)


def _check_classifier(study: ClassificationStudy) -> None:
    """Make sure that a task without a training set has a classifier that knows its labels."""
    for name, task in study.plan().tasks.items():
        if task.training:
            continue
        if not study.encoders.classifier:
            raise PivotlabError(
                f"The task {name} has no training set, so encoders.classifier must name a "
                "classifier that is already trained"
            )
        classifier = find_classifier(study.encoders.source(study.encoders.classifier))
        labels_as_in(find_benchmark(name, study.tasks[name]).read("test", task.source), classifier)


def _check_engine(study: ClassificationStudy, engine_study: "TranslationStudy | None") -> None:
    """Make sure that the tasks can be translated, without downloading any weights."""
    settings, plan = study.translate_tasks, study.plan()
    require_splitter(settings.beam)
    require_splitter(settings.sampling)
    if plan.adaptations():
        study.adapt.require()
    if not engine_study:
        require_versioned(settings.engine)
        require_abilities(given_engine(settings), plan)
        return
    needed = {language for split in plan.translated_splits() for language in split.direction}
    if lacking := needed - {ENGLISH, *engine_study.testsets.languages}:
        raise PivotlabError(f"{settings.engine} is not trained on {', '.join(sorted(lacking))}")
