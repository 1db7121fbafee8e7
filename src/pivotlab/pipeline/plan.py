"""`pivotlab plan`: estimates of the sentences, training runs and disk space a profile needs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pivotlab.classify.benchmarks.building import build_tasks
from pivotlab.classify.tasks.plan import Plan
from pivotlab.classify.translating.needs import missing_texts, require_abilities
from pivotlab.classify.translating.translator import ExampleTranslator
from pivotlab.classify.workload import Workload
from pivotlab.core.scratch import scratch_folder
from pivotlab.engines.external.missing import report_missing
from pivotlab.engines.registry import is_engine_file, open_engine
from pivotlab.engines.routes import is_template
from pivotlab.mt.model.architecture import build_model
from pivotlab.mt.remedies.registry import REMEDIES
from pivotlab.mt.remedies.settings import ContinuedTrainingSettings
from pivotlab.pipeline.profile import Profile
from pivotlab.runtime.checkpoints import UnavailableError, find_checkpoint
from pivotlab.runtime.console import log

_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "int8": 1}  # per parameter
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
    return [
        WorkItem("Corpus, at most", sum(map(profile.corpus.quota, languages)), "pairs"),
        WorkItem("Translation models to train", models, "runs"),
        WorkItem("Continued training for remedies", sum(steps), "updates"),
        WorkItem(
            "Translating the test set, at most",
            systems * len(languages) * (len(languages) + 1),
            "directions",
        ),
    ]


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

    def gigabytes(bytes_each: float, *parameters: int | None) -> float | None:
        return None if None in parameters else bytes_each * sum(filter(None, parameters)) / 1e9

    return [
        WorkItem("Translating the tasks", load.sentences(vanilla), "sentences"),
        WorkItem("Engines to adapt", engines, "runs"),
        WorkItem("  in all", engines * profile.adapt.steps, "updates"),
        WorkItem("Translating with them", load.sentences(adapted), "sentences"),
        WorkItem("Classifiers to fine-tune", len(runs), "runs"),
        WorkItem("  at most" if tune.held_out else "  in all", load.updates(runs, tune), "updates"),
        WorkItem("Disk: the tasks and their translations", text / 1e9, "GB"),
        WorkItem("Disk: predictions", rows * _PREDICTION / 1e9, "GB"),
        WorkItem("Disk: the encoders", gigabytes(4, *sizes), "GB"),
        WorkItem("Disk: the engine, also converted", gigabytes(4 + converted, engine), "GB"),
        WorkItem(
            "Disk: adapted engines, also converted",
            gigabytes(engines * (4 + converted), engine),
            "GB",
        ),
    ]


def _engine_parameters(profile: Profile) -> int | None:
    import torch

    name = profile.translate_tasks.engine
    if name in profile.train.models:
        with torch.device("meta"):
            return int(
                build_model(profile.train.models[name], profile.subwords.size).num_parameters()
            )
    if is_engine_file(name) or is_template(name):
        return None
    start = profile.train.finetuned.get(name)
    return _parameters(start.checkpoint if start else name, "AutoModelForSeq2SeqLM")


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
