"""How much work a profile is, before any of it is done: sentences, runs and gigabytes."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pivotlab.classify.plan import Plan
from pivotlab.classify.runs import plan_runs
from pivotlab.classify.tasks import build_tasks
from pivotlab.classify.workload import Workload
from pivotlab.core.checkpoints import UnavailableError, find_checkpoint
from pivotlab.core.console import log
from pivotlab.mt.architecture import build_model
from pivotlab.remedies.settings import Continuation
from pivotlab.workflows.profile import Profile

_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "int8": 1}  # of a parameter
_PREDICTION = 200  # bytes of a row, about


@dataclass(frozen=True)
class Item:
    what: str
    amount: float | None  # None where a model's size could not be looked up
    unit: str


def estimate(profile: Profile, model: str) -> list[Item]:
    """It reads the tasks, which the run then finds in the work cache, but fetches no weights."""
    with tempfile.TemporaryDirectory() as scratch:
        build_tasks(profile.tasks, profile.gap.groups, Path(scratch))
        return _translation(profile) + _classification(profile, model, Path(scratch))


def _translation(profile: Profile) -> list[Item]:
    languages = profile.testsets.languages
    systems = len(profile.train.starts) + len(profile.translate.pretrained)
    remedies = profile.remedies
    systems += len(remedies.names)
    further = (getattr(remedies, name, None) for name in remedies.names)
    steps = [n for x in further if isinstance(x, Continuation) for n in x.steps]
    models = len(profile.train.starts) + ("tags" in remedies.names)
    return [
        Item("Corpus, at most", sum(map(profile.corpus.quota, languages)), "pairs"),
        Item("Translation models to train", models, "runs"),
        Item("Training on for remedies", sum(steps), "updates"),
        Item(
            "Translating the test set, at most",
            systems * len(languages) * (len(languages) + 1),
            "directions",
        ),
    ]


def _classification(profile: Profile, model: str, data: Path) -> list[Item]:
    plan, tune = Plan.read(data), profile.finetune
    load = Workload(data, profile.translate_tasks.beam.splitter)
    vanilla, adapted = plan.copies("translated_tasks"), plan.copies("adapted_tasks")
    encoders = profile.encoders.sources(model)
    runs = plan_runs(plan, encoders, tune.seeds, tune.gap_seeds)
    rows = sum(load.size(cell.test).examples for run in runs for cell in run.cells)
    text = sum(load.size(copy).bytes for copy in plan.copies("tasks") + vanilla + adapted)
    engines, engine = len(plan.adapted()), _engine_parameters(profile)
    converted = _BYTES[profile.translate_tasks.runtime.precision]
    sizes = [_parameters(x, "AutoModel") for x in {run.encoder for run in runs}]

    def gigabytes(bytes_each: float, *parameters: int | None) -> float | None:
        return None if None in parameters else bytes_each * sum(filter(None, parameters)) / 1e9

    return [
        Item("Translating the tasks", load.sentences(vanilla), "sentences"),
        Item("Engines to adapt", engines, "runs"),
        Item("  in all", engines * profile.adapt.steps, "updates"),
        Item("Translating with them", load.sentences(adapted), "sentences"),
        Item("Classifiers to fine-tune", len(runs), "runs"),
        Item("  at most" if tune.held_out else "  in all", load.updates(runs, tune), "updates"),
        Item("Disk: the tasks and their translations", text / 1e9, "GB"),
        Item("Disk: predictions", rows * _PREDICTION / 1e9, "GB"),
        Item("Disk: the encoders", gigabytes(4, *sizes), "GB"),
        Item("Disk: the engine, also converted", gigabytes(4 + converted, engine), "GB"),
        Item(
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
    start = profile.train.finetuned.get(name)
    return _parameters(start.checkpoint if start else name, "AutoModelForSeq2SeqLM")


def _parameters(name: str, kind: str) -> int | None:
    import torch
    import transformers

    try:
        config = transformers.AutoConfig.from_pretrained(
            find_checkpoint(name, weights=False).folder
        )
    except UnavailableError:
        log.warning("The size of %s could not be looked up", name)
        return None
    with torch.device("meta"):
        model: Any = getattr(transformers, kind).from_config(config)
    return int(model.num_parameters())
