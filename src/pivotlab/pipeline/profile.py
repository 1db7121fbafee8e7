"""A whole profile's settings, checked together before any stage does long work."""

from pathlib import Path

from pivotlab.classification.adapt.adaptation import AdaptSettings
from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.classification.data.benchmarks.settings import GapSettings, Tasks, plan_tasks
from pivotlab.classification.learners.encoders import DEFAULT_MODEL, EncoderSettings
from pivotlab.classification.learners.registry import require_learner
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL, STRATEGIES
from pivotlab.classification.translate.needs import require_abilities
from pivotlab.classification.translate.splits import TranslateTasksSettings
from pivotlab.core.controls import COPY
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Section, validate
from pivotlab.engines.decoding import Runtime
from pivotlab.engines.engine import Engine
from pivotlab.engines.model.mbart50 import open_tokenizer
from pivotlab.engines.registry import is_engine_file, open_engine
from pivotlab.engines.text.sentences import PUNCTUATION, RULES, split_sentences
from pivotlab.report.facts import ReportSettings
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.console import log
from pivotlab.translation.analysis.background import AnalysisSettings, read_seen_pairs
from pivotlab.translation.corpus.building import CorpusSettings
from pivotlab.translation.corpus.sources import massive
from pivotlab.translation.corpus.subwords import SubwordSettings
from pivotlab.translation.corpus.testsets import TestsetSettings
from pivotlab.translation.fairseq.training import fairseq_environment
from pivotlab.translation.remedies.monolingual import own_files
from pivotlab.translation.remedies.registry import RemedySettings
from pivotlab.translation.remedies.study import baseline_name
from pivotlab.translation.scoring.detection.building import DetectorSettings, open_identifier
from pivotlab.translation.scoring.directions import ScoreSettings
from pivotlab.translation.trainers import TrainSettings
from pivotlab.translation.translate import TranslateSettings, served_directions

ENGINES = Path("inputs", "engines")  # for engine files, and the tables and scripts that they name
# The beginnings of the hub ids of the English encoders that the built-in profiles name.
_ENGLISH_ENCODERS = ("sentence-transformers/all-", "FacebookAI/roberta-", "microsoft/deberta-")


class Profile(Section):
    translation_study: bool = True  # if not, only the classification study runs
    testsets: TestsetSettings
    corpus: CorpusSettings
    subwords: SubwordSettings
    train: TrainSettings
    translate: TranslateSettings
    remedies: RemedySettings
    detector: DetectorSettings
    score: ScoreSettings
    analyse: AnalysisSettings
    tasks: Tasks
    gap: GapSettings
    translate_tasks: TranslateTasksSettings
    adapt: AdaptSettings
    encoders: EncoderSettings
    finetune: FinetuneSettings
    accuracy: AccuracySettings
    report: ReportSettings

    def __post_init__(self) -> None:
        require_learner(self.finetune)


def read_profile(params: dict[str, object], name: str) -> Profile:
    for key, value in params.items():
        if key not in ("profile", "model") and not isinstance(value, dict):
            raise PivotlabError(f"Invalid settings:\n  {key}: no such setting")
    profile = validate(Profile, params[name], name)
    plan = plan_tasks(profile.tasks, profile.gap.groups)
    for task, methods in profile.finetune.keep.items():
        if task not in plan.tasks or not set(methods) <= set(plan.tasks[task].methods):
            raise PivotlabError(f"finetune.keep.{task} names a task or a method that does not run")
    return profile


def check_profile(profile: Profile, model: str = DEFAULT_MODEL) -> None:
    """Check that the profile's data, models and environments exist, before any long work."""
    check_massive(profile)
    if profile.translation_study:
        check_systems(profile)
    elif profile.translate_tasks.engine in profile.train.starts:
        raise PivotlabError(
            f"translate_tasks.engine is {profile.translate_tasks.engine}, which only the "
            "translation study trains. Name another engine, or set translation_study to true."
        )
    if profile.detector.model:
        open_identifier(profile.detector.model)
    check_source_encoder(profile, model)
    check_engine(profile)


def check_source_encoder(profile: Profile, model: str) -> None:
    """Refuse an English encoder for translate-test if a task is labelled in another language."""
    sources = profile.encoders.sources(model)
    (encoder,) = sources[MONOLINGUAL]
    for name, task in plan_tasks(profile.tasks, profile.gap.groups).tasks.items():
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


def check_massive(profile: Profile) -> None:
    """Check that MASSIVE's files are readable, and that the engine never sees labelled examples."""
    task, in_corpus = profile.tasks.get("massive"), "massive" in profile.corpus.sources
    if task and in_corpus and profile.translate_tasks.engine in profile.train.starts:
        withheld = profile.corpus.massive.labelled
        if task.train != withheld:
            raise PivotlabError(
                "The engine would be trained on human translations of the labelled examples. "
                f"Set tasks.massive.train ({task.train or 'all'}) and corpus.massive.labelled "
                f"({withheld}) to the same number"
            )
    in_testsets = "massive" in (profile.testsets.valid, profile.testsets.test)
    if profile.translation_study and (in_corpus or in_testsets):
        massive.require_languages(profile.testsets.languages)
    if task:
        planned = plan_tasks(profile.tasks, profile.gap.groups).tasks["massive"]
        massive.require_languages([ENGLISH, *planned.languages])


def check_systems(profile: Profile) -> None:
    """Check the translation study's models, environments and metrics before it starts."""
    trained, pretrained = profile.train.starts, profile.translate.pretrained
    if not trained and not pretrained:
        raise PivotlabError("Neither train nor translate.pretrained names a translation model")
    if taken := set(pretrained) & {COPY, *trained}:
        raise PivotlabError(f"translate.pretrained.{min(taken)}: another system has that name")
    if baseline_name(profile.remedies, profile.train):
        if taken := {*trained, *pretrained} & set(profile.remedies.names):
            raise PivotlabError(f"Rename the model {min(taken)}: a remedy has that name")
        if len(profile.testsets.languages) < 2:
            raise PivotlabError("Remedies need two languages besides English")
        own_files(profile.testsets.languages)
    for system, path in profile.analyse.seen_pairs.items():
        if system not in {*trained, *pretrained}:
            raise PivotlabError(f"analyse.seen_pairs.{system}: no such system")
        read_seen_pairs(Path(path))
    for start in profile.train.finetuned.values():
        open_tokenizer(find_checkpoint(start.checkpoint, weights=False))
    for model in pretrained.values():
        engine = _open(model, profile.translate.runtime)
        served_directions(engine, [ENGLISH, *profile.testsets.languages])
    if profile.train.trainer == "fairseq":
        fairseq_environment()
    profile.score.load_metrics()


def _open(name: str, runtime: Runtime) -> Engine:
    if is_engine_file(name) and not Path(name).resolve().is_relative_to(ENGINES.resolve()):
        raise PivotlabError(f"{name} must be under {ENGINES}, where DVC sees it change")
    return open_engine(name, runtime)


def check_engine(profile: Profile) -> None:
    """Make sure that the tasks can be translated, without downloading any weights."""
    settings = profile.translate_tasks
    for decoding in (profile.translate.decoding, settings.beam, settings.sampling):
        if decoding.splitter not in (None, PUNCTUATION, RULES):
            split_sentences("", ENGLISH, str(decoding.splitter))
    plan = plan_tasks(profile.tasks, profile.gap.groups)
    if plan.adaptations():
        profile.adapt.require()
    if settings.engine not in profile.train.starts:
        require_abilities(_open(settings.engine, settings.runtime), plan)
        return
    needed = {language for split in plan.translated_splits() for language in split.direction}
    if lacking := needed - {ENGLISH, *profile.testsets.languages}:
        raise PivotlabError(f"{settings.engine} is not trained on {', '.join(sorted(lacking))}")
