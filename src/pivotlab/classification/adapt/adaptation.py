"""Fine-tuning an engine to translate into a task's source language (Artetxe et al., 3.1.1)."""

import gc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pivotlab.classification.adapt.pairs import Pairs
from pivotlab.core.files import read_json, write_json
from pivotlab.core.languages import ENGLISH
from pivotlab.core.settings import Count, Section, Whole
from pivotlab.engines.checkpoints.families import open_family
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.runtime.jobs import current_cluster, run_group
from pivotlab.runtime.memory import TO_TRAIN, gigabytes_for
from pivotlab.training.curves import Point
from pivotlab.training.settings import OptimizerSettings, model_width

if TYPE_CHECKING:
    from pivotlab.classification.adapt.adaptable import Adaptable


class AdaptSettings(Section):
    """The settings for fine-tuning an engine on a task's text. Defaults follow Artetxe et al."""

    recipe: OptimizerSettings = field(
        default_factory=lambda: OptimizerSettings(
            learning_rate=5e-5, schedule="inverse_sqrt", warmup=4000
        )
    )
    steps: Count = 25_000
    batch_tokens: Count = 32_000  # target tokens in an update, on average
    accumulate: Count = 1  # gradient accumulation: batches per update in each process
    checkpointing: bool = False  # recompute activations in the backward pass to save memory
    processes: Count = 1  # number of processes to shard the model over, each with a GPU
    lora_rank: Count | None = None  # train LoRA matrices in place of all weights
    seed: Whole = 1
    keep: bool = False  # save the adapted engines beside their translations

    def __post_init__(self) -> None:
        if self.processes > 1 and (self.lora_rank or self.recipe.optimizer == "muon"):
            raise ValueError("processes above 1 needs the adam optimizer and no lora_rank")

    def require(self) -> None:
        """Raise an error, before any long work, if there are more processes than GPUs."""
        current_cluster().for_group(self.processes, nodes=1, most=self.processes)


@dataclass(frozen=True)
class Adaptation:
    title: str
    engine: Checkpoint
    pairs: Mapping[str, Pairs]  # by language
    documents: bool
    settings: AdaptSettings
    target: str = ENGLISH  # the language that the engine learns to write

    def recipe(self) -> OptimizerSettings:
        return self.settings.recipe.for_width(model_width(self.engine.folder))

    def model(self) -> "Adaptable":
        import torch

        from pivotlab.classification.adapt.adaptable import Adaptable

        torch.manual_seed(self.settings.seed)
        return Adaptable(self.engine.folder, self.documents, self.settings.lora_rank)


def adapt(job: Adaptation, record: Callable[[Point], None]) -> tuple[Checkpoint, dict[str, int]]:
    """Fine-tune an engine. Return its last checkpoint and the counts `pairs` and `too_long`."""
    processes, gigabytes = job.settings.processes, gigabytes_for(job.engine.folder, TO_TRAIN)
    entry = run_group(job.title, partial(_entry, job), record, processes, gigabytes=gigabytes)
    result = read_json(entry / "result.json")
    for point in result["curve"]:
        record(point)
    return Checkpoint(job.engine.name, entry / "model", entry.name), result["counts"]


def _entry(job: Adaptation, record: Callable[[Point], None]) -> Path:
    import torch

    from pivotlab.runtime import group

    def build(folder: Path) -> None:
        weights = _train(job, folder, record)
        gc.collect()
        torch.cuda.empty_cache()  # CTranslate2 needs the GPU next
        if not group.rank():
            model = job.model()  # a fresh, unsharded copy on the CPU
            model.load_state_dict(weights, strict=False)
            model.save(folder / "model")
            (folder / "checkpoint.pt").unlink(missing_ok=True)

    settings = replace(job.settings, keep=False)
    machine = [hardware.device(), job.recipe().precision]
    inputs = [job.engine.revision, job.pairs, job.target, job.documents, settings, machine]
    return group.cached_together("engines", __name__, inputs, build)


def _train(job: Adaptation, folder: Path, record: Callable[[Point], None]) -> dict[str, Any]:
    """Train the model, and return the trained weights on rank 0 and nothing on other ranks."""
    from pivotlab.classification.adapt.batches import PairBatches
    from pivotlab.runtime import group
    from pivotlab.training.loop import TrainingData, TrainingState, fit
    from pivotlab.training.parallel import ShardedState, whole

    settings, model = job.settings, job.model()
    if settings.checkpointing:
        model.translator.activation_checkpointing_enable({"use_reentrant": False})
    family = open_family(job.engine.folder, job.engine.name)
    family.separator = model.separator
    batches = PairBatches(
        family,
        job.pairs,
        job.target,
        settings.batch_tokens,
        settings.accumulate,
        settings.seed,
        share=slice(group.rank(), None, settings.processes),
    )
    activations = settings.batch_tokens // settings.accumulate * model_width(job.engine.folder)
    with hardware.threads_for(activations):
        curve = fit(
            model,
            TrainingData(job.title, settings.seed, settings.steps, batches),
            job.recipe(),
            folder / "checkpoint.pt",
            record,
            ShardedState if settings.processes > 1 else TrainingState,
        )
    weights = whole({name: x.detach() for name, x in model.named_parameters() if x.requires_grad})
    if group.rank():
        return {}
    write_json(folder / "result.json", {"curve": curve, "counts": batches.counts})
    return {name: weight.cpu() for name, weight in weights.items()}
