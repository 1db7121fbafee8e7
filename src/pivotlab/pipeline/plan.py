"""`pivotlab plan`: estimates of the sentences, runs, memory and disk that a profile needs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pivotlab.classification.data.benchmarks.building import build_tasks
from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.needs import missing_texts, require_abilities
from pivotlab.classification.translate.translator import ExampleTranslator
from pivotlab.classification.workload import Workload
from pivotlab.core.errors import PivotlabError
from pivotlab.core.scratch import scratch_folder
from pivotlab.engines.external.missing import report_missing
from pivotlab.engines.model.architecture import Architecture
from pivotlab.engines.registry import is_engine_file, open_engine
from pivotlab.engines.routes import is_template
from pivotlab.pipeline.profile import Profile
from pivotlab.runtime.checkpoints import UnavailableError, find_checkpoint
from pivotlab.runtime.console import log
from pivotlab.runtime.memory import TO_DECODE, TO_TRAIN, gigabytes_for
from pivotlab.runtime.slurm import requested_gigabytes
from pivotlab.translation.corpus.sources.opus import opus_bytes
from pivotlab.translation.remedies.registry import REMEDIES
from pivotlab.translation.remedies.settings import ContinuedTrainingSettings
from pivotlab.translation.train.starts import Finetuned
from pivotlab.translation.trainers import parameters as count_parameters

_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "int8": 1}  # per parameter
_PAIR = 700  # approximate bytes per pair: its text in data/ and in the work cache, and its ids
_PREDICTION = 200  # approximate bytes per row of predictions


@dataclass(frozen=True)
class WorkItem:
    what: str
    amount: float | None  # None where a model's size could not be looked up
    unit: str


def estimate(profile: Profile, model: str) -> list[WorkItem]:
    """Estimate a profile's work. This fetches and caches the tasks' data, but no model weights."""
    with scratch_folder() as scratch:
        build_tasks(profile.tasks, profile.gap.groups, scratch)
        translation = _translation(profile) if profile.translation_study else []
        return translation + _classification(profile, model, scratch)


def _translation(profile: Profile) -> list[WorkItem]:
    languages = profile.testsets.languages
    systems = len(profile.train.starts) + len(profile.translate.pretrained)
    remedies = profile.remedies
    systems += len(remedies.names)
    further = (getattr(remedies, name, None) for name in remedies.names)
    steps = [n for x in further if isinstance(x, ContinuedTrainingSettings) for n in x.steps]
    models = len(profile.train.starts) + sum(REMEDIES[x].from_scratch for x in remedies.names)
    pairs = sum(map(profile.corpus.quota, languages))
    sizes = [_start_parameters(x, profile) for x in profile.train.starts.values()]
    hub = [_model_parameters(x) for x in profile.translate.pretrained.values()]
    return [
        WorkItem("Corpus, at most", pairs, "pairs"),
        WorkItem("Translation models to train", models, "runs"),
        WorkItem("Continued training for remedies", sum(steps), "updates"),
        WorkItem(
            "Translating the test set, at most",
            systems * len(languages) * (len(languages) + 1),
            "directions",
        ),
        _memory("training a model", sizes, TO_TRAIN),
        *(_opus(profile) if "opus" in profile.corpus.sources else []),
        WorkItem("Disk: the corpus, cached and encoded", pairs * _PAIR / 1e9, "GB"),
        WorkItem("Disk: translation models, also converted", _gigabytes(12, *sizes, *hub), "GB"),
    ]


def _opus(profile: Profile) -> list[WorkItem]:
    try:
        size = opus_bytes(profile.corpus.opus, profile.testsets.languages)
    except PivotlabError as error:
        log.warning("%s", error)
        size = None
    return [WorkItem("Disk: OPUS's files", size and size / 1e9, "GB")]


def _memory(job: str, parameters: list[int | None], copies: int) -> WorkItem:
    """Return the main memory of one process, as Slurm is asked for it."""
    largest = max(filter(None, parameters), default=0)
    amount = None if None in parameters else requested_gigabytes(gigabytes_for(largest, copies))
    return WorkItem(f"Memory: {job}", amount, "GB")


def _gigabytes(bytes_each: float, *parameters: int | None) -> float | None:
    return None if None in parameters else bytes_each * sum(filter(None, parameters)) / 1e9


def _classification(profile: Profile, model: str, data: Path) -> list[WorkItem]:
    plan, tune = Plan.read(data), profile.finetune
    load = Workload(data, profile.translate_tasks.beam.splitter)
    vanilla, adapted = plan.splits("translated_tasks"), plan.splits("adapted_tasks")
    if is_engine_file((how := profile.translate_tasks).engine):
        translator = ExampleTranslator(open_engine(how.engine, how.runtime), how.beam, how.sampling)
        require_abilities(translator.engine, plan)
        report_missing(missing_texts(translator, plan, data), dry_run=True)
    encoders = profile.encoders.sources(model)
    runs = plan.runs(encoders, tune.seeds, tune.gap_seeds)
    rows = sum(load.size(x.test).examples for run in runs for x in run.evaluations)
    text = sum(load.size(split).bytes for split in plan.splits("tasks") + vanilla + adapted)
    engines, engine = len(plan.adapted_engines()), _engine_parameters(profile)
    converted = _BYTES[profile.translate_tasks.runtime.precision]
    sizes = [_parameters(x, "AutoModel") for x in {run.encoder for run in runs}]
    return [
        WorkItem("Translating the tasks", load.sentences(vanilla), "sentences"),
        WorkItem("Engines to adapt", engines, "runs"),
        WorkItem("  in all", engines * profile.adapt.steps, "updates"),
        WorkItem("Translating with them", load.sentences(adapted), "sentences"),
        WorkItem("Classifiers to fine-tune", len(runs), "runs"),
        WorkItem("  at most" if tune.held_out else "  in all", load.updates(runs, tune), "updates"),
        _memory("translating the tasks", [engine], TO_DECODE),
        *([_memory("adapting the engine", [engine], TO_TRAIN)] if engines else []),
        _memory("training a classifier", sizes, TO_TRAIN),
        WorkItem("Disk: the tasks and their translations", text / 1e9, "GB"),
        WorkItem("Disk: predictions", rows * _PREDICTION / 1e9, "GB"),
        WorkItem("Disk: the encoders", _gigabytes(4, *sizes), "GB"),
        WorkItem("Disk: the engine, also converted", _gigabytes(4 + converted, engine), "GB"),
        WorkItem(
            "Disk: adapted engines, also converted",
            _gigabytes(engines * (4 + converted), engine),
            "GB",
        ),
    ]


def _engine_parameters(profile: Profile) -> int | None:
    name, trained = profile.translate_tasks.engine, profile.train.starts
    return _start_parameters(trained[name], profile) if name in trained else _model_parameters(name)


def _start_parameters(start: Architecture | Finetuned, profile: Profile) -> int | None:
    if isinstance(start, Finetuned):
        return _model_parameters(start.checkpoint)
    return count_parameters(start, profile.subwords.size)


def _model_parameters(name: str) -> int | None:
    if is_engine_file(name) or is_template(name):
        return None
    return _parameters(name, "AutoModelForSeq2SeqLM")


def _parameters(name: str, kind: str) -> int | None:
    import torch
    import transformers

    try:
        config = transformers.AutoConfig.from_pretrained(
            find_checkpoint(name, weights=False).folder, trust_remote_code=False
        )
    except UnavailableError:
        log.warning("The size of %s could not be looked up", name)
        return None
    with torch.device("meta"):
        model: Any = getattr(transformers, kind).from_config(config)
    return int(model.num_parameters())
