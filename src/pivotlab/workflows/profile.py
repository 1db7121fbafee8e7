"""A whole profile's settings, checked together before any stage does long work."""

from pathlib import Path

from pivotlab.analysis.comparison import AccuracySettings
from pivotlab.classify.copies import CopySettings
from pivotlab.classify.encoders import EncoderSettings
from pivotlab.classify.finetuning import FinetuneSettings
from pivotlab.classify.task_settings import GapSettings, Tasks, plan_tasks
from pivotlab.core.checkpoints import find_checkpoint
from pivotlab.core.controls import COPY
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Section, validate
from pivotlab.corpus import massive
from pivotlab.corpus.building import CorpusSettings
from pivotlab.corpus.subwords import SubwordSettings
from pivotlab.corpus.testsets import TestsetSettings
from pivotlab.mt.adaptation import AdaptSettings
from pivotlab.mt.directions import TranslateSettings, served_directions
from pivotlab.mt.engine import Engine, require_directions
from pivotlab.mt.fairseq_training import fairseq_environment
from pivotlab.mt.mbart50 import open_tokenizer
from pivotlab.mt.models import TrainSettings
from pivotlab.mt.sentences import split_sentences
from pivotlab.remedies.monolingual import own_files
from pivotlab.remedies.settings import RemedySettings
from pivotlab.remedies.study import baseline_name
from pivotlab.report.settings import ReportSettings
from pivotlab.scoring.detector_training import DetectorSettings, open_identifier
from pivotlab.scoring.directions import ScoreSettings
from pivotlab.workflows.background import AnalysisSettings, read_seen_pairs


class Profile(Section):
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
    translate_tasks: CopySettings
    adapt: AdaptSettings
    encoders: EncoderSettings
    finetune: FinetuneSettings
    accuracy: AccuracySettings
    report: ReportSettings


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


def check_massive(profile: Profile) -> None:
    """Read each file of MASSIVE that the profile needs, and keep its labels from the engine."""
    task, in_corpus = profile.tasks.get("massive"), "massive" in profile.corpus.sources
    if task and in_corpus and profile.translate_tasks.engine in profile.train.starts:
        withheld = profile.corpus.massive.labelled
        if task.train != withheld:
            raise PivotlabError(
                "The engine would be trained on human translations of the labelled examples. "
                f"Set tasks.massive.train ({task.train or 'all'}) and corpus.massive.labelled "
                f"({withheld}) to the same number"
            )
    if in_corpus or "massive" in (profile.testsets.valid, profile.testsets.test):
        massive.require_languages(profile.testsets.languages)
    if task:
        planned = plan_tasks(profile.tasks, profile.gap.groups).tasks["massive"]
        massive.require_languages([ENGLISH, *planned.languages])


def check_systems(profile: Profile) -> None:
    """Make sure of the translation study's models, environments and metrics before it starts."""
    trained, pretrained = profile.train.starts, profile.translate.pretrained
    if not trained and not pretrained:
        raise PivotlabError("train and translate.pretrained name no model")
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
        engine = Engine(find_checkpoint(model, weights=False), profile.translate.runtime)
        served_directions(engine, [ENGLISH, *profile.testsets.languages])
    if profile.train.trainer == "fairseq":
        fairseq_environment()
    profile.score.require()
    if profile.detector.model:
        open_identifier(profile.detector.model)


def check_engine(profile: Profile) -> None:
    """Make sure that the tasks can be translated, without downloading any weights."""
    settings = profile.translate_tasks
    for decoding in (profile.translate.decoding, settings.beam, settings.sampling):
        if decoding.splitter not in (None, "rules"):
            split_sentences("", ENGLISH, str(decoding.splitter))
    plan = plan_tasks(profile.tasks, profile.gap.groups)
    copies = plan.copies("translated_tasks") + plan.copies("adapted_tasks")
    if plan.adapted():
        profile.adapt.require()
    if settings.engine not in profile.train.starts:
        require_directions(settings.engine, (copy.direction for copy in copies))
    elif lacking := {copy.language for copy in copies} - set(profile.testsets.languages):
        raise PivotlabError(f"{settings.engine} is not trained on {', '.join(sorted(lacking))}")
