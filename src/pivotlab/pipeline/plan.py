"""`pivotlab plan`: estimates of the sentences, runs, memory and disk that a profile needs."""

from dataclasses import dataclass
from typing import Any

from pivotlab.classification.data.benchmarks.building import read_tasks
from pivotlab.classification.data.splits import ORIGINAL
from pivotlab.classification.translate.needs import require_abilities, require_saved
from pivotlab.classification.workload import measure, workload
from pivotlab.core.errors import PivotlabError
from pivotlab.core.published import STORED_NLLB
from pivotlab.engines.missing import allowing_missing
from pivotlab.engines.model.architecture import Architecture
from pivotlab.engines.registry import is_engine_file
from pivotlab.engines.routes import is_template
from pivotlab.pipeline.classification_study import ClassificationStudy
from pivotlab.pipeline.profile import Profile
from pivotlab.pipeline.task_models import given_engine
from pivotlab.pipeline.translation_study import TranslationStudy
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
    items = []
    if profile.translation:
        items += _translation(profile.translation)
    if profile.classification:
        items += _classification(profile.classification, model, profile.engine_study)
    return items


def _translation(study: TranslationStudy) -> list[WorkItem]:
    languages = study.testsets.languages
    remedies, seeds = study.remedies, len(study.train.all_seeds)
    systems = seeds * (len(study.train.starts) + len(remedies.names))
    systems += len(study.translate.pretrained)
    further = (getattr(remedies, name, None) for name in remedies.names)
    steps = [n for x in further if isinstance(x, ContinuedTrainingSettings) for n in x.steps]
    models = len(study.train.starts) + sum(REMEDIES[x].from_scratch for x in remedies.names)
    pairs = sum(map(study.corpus.quota, languages))
    sizes = [_start_parameters(x, study) for x in study.train.starts.values()]
    hub = [_model_parameters(x) for x in study.translate.pretrained.values()]
    disk = _gigabytes(12, *sizes * seeds, *hub)
    return [
        WorkItem("Corpus, at most", pairs, "pairs"),
        WorkItem("Translation models to train", seeds * models, "runs"),
        WorkItem("Continued training for remedies", seeds * sum(steps), "updates"),
        WorkItem(
            "Translating the test set, at most",
            systems * len(languages) * (len(languages) + 1),
            "directions",
        ),
        _memory("training a model", sizes, TO_TRAIN),
        *(_opus(study) if "opus" in study.corpus.sources else []),
        WorkItem("Disk: the corpus, cached and encoded", pairs * _PAIR / 1e9, "GB"),
        WorkItem("Disk: translation models, also converted", disk, "GB"),
    ]


def _opus(study: TranslationStudy) -> list[WorkItem]:
    try:
        size = opus_bytes(study.corpus.opus, study.testsets.languages)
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


def _classification(
    study: ClassificationStudy, model: str, engine_study: TranslationStudy | None
) -> list[WorkItem]:
    plan = study.plan()
    translation, finetune = study.translate_tasks, study.finetune
    originals, split_sizes = {}, {}
    for split, examples, _ in read_tasks(study.tasks, plan):
        split_sizes[split] = measure(examples, split.language, translation.beam.splitter)
        if split.translation == ORIGINAL:
            originals[split] = examples
    if is_engine_file(translation.engine) or translation.engine == STORED_NLLB:
        translator = translation.translator(given_engine(translation))
        require_abilities(translator.engine, plan)
        with allowing_missing(dry_run=True):
            require_saved(translator, plan, originals)

    runs = plan.runs(study.encoders.sources(model), finetune.seeds, finetune.gap_seeds)
    load = workload(plan, split_sizes, runs, finetune)
    seeds = len(engine_study.train.all_seeds) if engine_study else 1  # each gives an engine
    engines = seeds * load.adapted_engines
    engine = _engine_parameters(translation.engine, engine_study)
    converted = _BYTES[translation.runtime.precision]
    converted_engines = _gigabytes(seeds * (4 + converted), engine)
    sizes = [_parameters(name, "AutoModel") for name in {run.encoder for run in runs}]
    return [
        WorkItem("Translating the tasks", seeds * load.sentences, "sentences"),
        WorkItem("Engines to adapt", engines, "runs"),
        WorkItem("  in all", engines * study.adapt.steps, "updates"),
        WorkItem("Translating with them", seeds * load.adapted_sentences, "sentences"),
        WorkItem("Classifiers to fine-tune", load.classifiers, "runs"),
        WorkItem("  at most" if finetune.held_out else "  in all", load.updates, "updates"),
        _memory("translating the tasks", [engine], TO_DECODE),
        *([_memory("adapting the engine", [engine], TO_TRAIN)] if engines else []),
        _memory("training a classifier", sizes, TO_TRAIN),
        WorkItem("Disk: the tasks and their translations", seeds * load.bytes / 1e9, "GB"),
        WorkItem("Disk: predictions", load.predictions * _PREDICTION / 1e9, "GB"),
        WorkItem("Disk: the encoders", _gigabytes(4, *sizes), "GB"),
        WorkItem("Disk: the engine, also converted", converted_engines, "GB"),
        WorkItem(
            "Disk: adapted engines, also converted",
            _gigabytes(engines * (4 + converted), engine),
            "GB",
        ),
    ]


def _engine_parameters(name: str, engine_study: TranslationStudy | None) -> int | None:
    if engine_study:
        return _start_parameters(engine_study.train.starts[name], engine_study)
    return _model_parameters(name)


def _start_parameters(start: Architecture | Finetuned, study: TranslationStudy) -> int | None:
    if isinstance(start, Finetuned):
        return _model_parameters(start.checkpoint)
    return count_parameters(start, study.subwords.size)


def _model_parameters(name: str) -> int | None:
    if is_engine_file(name) or is_template(name) or name == STORED_NLLB:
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
