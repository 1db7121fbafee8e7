"""Training the study's translation models, with pivotlab's own loop or with fairseq."""

import shutil
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

from pivotlab.core.controls import COPY
from pivotlab.core.files import read_json
from pivotlab.core.seeds import seed_subfolders
from pivotlab.core.settings import Must, Name, Section, require_distinct
from pivotlab.engines.model.architecture import Architecture
from pivotlab.engines.model.layout import MODELS
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime.jobs import current_cluster, run_group, run_jobs
from pivotlab.runtime.memory import TO_TRAIN, gigabytes_for
from pivotlab.training.curves import live_curves
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.fairseq.training import train_with_fairseq
from pivotlab.translation.train.own_loss import CROSS_ENTROPY
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.train.starts import Finetuned, Start, shape_or_folder
from pivotlab.translation.train.training import train_model

_Seed = Annotated[int, Must(strict=True, ge=0, lt=2**32)]  # the range that NumPy accepts


class TrainSettings(Section):
    models: dict[Name, Architecture]  # trained from scratch
    finetuned: dict[Name, Finetuned] = field(default_factory=dict)
    data: DataSettings
    recipe: OptimizerSettings
    trainer: Literal["pivotlab", "fairseq"] = "pivotlab"  # applies to `models`, not `finetuned`
    seeds: tuple[_Seed, ...] | None = None  # each model is trained with each; by default data.seed

    def __post_init__(self) -> None:
        if self.seeds is not None:
            require_distinct("seeds", self.seeds)
            if self.data.seed != DataSettings.seed:
                raise ValueError("seeds takes the place of data.seed, so set only one of them")
        if COPY in self.starts or set(self.models) & set(self.finetuned):
            raise ValueError(f"each model needs a unique name, with none called {COPY}")
        if any(self.data.join + 2 > start.positions for start in self.starts.values()):
            raise ValueError("data.join must be at least 2 below every model's positions")
        needs_own_loop = self.recipe.optimizer == "muon" or self.data.join or self.data.names
        if self.trainer == "fairseq" and needs_own_loop:
            raise ValueError("fairseq has no muon, data.join or data.names: use trainer pivotlab")
        moves_tag = self.data.tag != "source"
        if self.trainer == "fairseq" and (moves_tag or self.data.loss != CROSS_ENTROPY):
            raise ValueError(
                "fairseq is run with the paper's tag and loss. To change data.tag or data.loss, "
                "use trainer pivotlab"
            )
        if moves_tag and self.finetuned:
            raise ValueError(
                f"data.tag cannot apply to finetuned.{min(self.finetuned)}, since mBART50 keeps "
                "the tags that it was pretrained with. Train it in another profile"
            )

    @property
    def starts(self) -> dict[str, Architecture | Finetuned]:
        return {**self.models, **self.finetuned}

    @property
    def all_seeds(self) -> tuple[int, ...]:
        return self.seeds or (self.data.seed,)

    def for_seed(self, seed: int) -> Self:
        """Return the settings of a single training run."""
        return replace(self, seeds=None, data=replace(self.data, seed=seed))


def train_models(
    settings: TrainSettings, corpus: Path, subwords: Path, out: Path, curves: Path | None
) -> None:
    """Train each model with each seed into `out/<name>`, with its curves in `curves/<name>`.

    Further seeds go into the subfolders that `seed_subfolders` names.
    """
    subfolders = seed_subfolders(settings.all_seeds)
    runs = [(name, seed) for name in settings.starts for seed in settings.all_seeds]

    def train(run: tuple[str, int]) -> Path:
        name, seed = run
        return train_one(
            name,
            settings.starts[name],
            settings.for_seed(seed).data,
            settings.recipe,
            corpus,
            subwords,
            curves / subfolders[seed] if curves else None,
            settings.trainer,
        )

    if _run_side_by_side(settings, len(runs)):
        weights = [_weights(start, subwords) for start in settings.starts.values()]
        gigabytes = max(gigabytes_for(size, TO_TRAIN) for size in weights)
        title = f"Training {len(runs)} models"
        folders = run_jobs(title, train, runs, model=True, gigabytes=gigabytes)
    else:
        folders = [train(run) for run in runs]
    for (name, seed), folder in zip(runs, folders, strict=True):
        shutil.copytree(folder, out / subfolders[seed] / name)
    MODELS.write(out, names=list(settings.starts), seeds=settings.all_seeds)


def _run_side_by_side(settings: TrainSettings, runs: int) -> bool:
    """Say whether each run gets one process of its own, rather than all the hardware in turn.

    They do, unless the settings ask for data-parallel training, or GPUs would be left idle.
    """
    cluster = current_cluster()
    jobs = cluster.settings
    if runs < 2 or settings.trainer == "fairseq" or jobs.nodes > 1 or (jobs.processes or 1) > 1:
        return False
    return runs >= cluster.for_group(jobs.processes, jobs.nodes, settings.data.accumulate).processes


def train_one(
    name: str,
    start: Start,
    data: DataSettings,
    recipe: OptimizerSettings,
    corpus: Path,
    subwords: Path,
    curves: Path | None,
    trainer: str = "pivotlab",
) -> Path:
    """Train one model, unless it is cached, and return its folder in the work cache."""
    with live_curves(curves, name) as record:
        if trainer == "fairseq" and isinstance(start, Architecture):
            entry = train_with_fairseq(name, start, data, recipe, corpus, subwords)
        else:
            train = partial(train_model, name, start, data, recipe, corpus, subwords)
            jobs = current_cluster().settings
            most_processes = data.accumulate  # each needs at least one batch of every update
            gigabytes = gigabytes_for(_weights(start, subwords), TO_TRAIN)
            entry = run_group(
                f"Training {name}",
                train,
                record,
                jobs.processes,
                jobs.nodes,
                most_processes,
                gigabytes,
            )
        for point in read_json(entry / "curve.json"):
            record(point)
    return entry / "model"


def parameters(shape: Architecture, vocabulary: int) -> int:
    """Count the entries of a model's weight matrices, without building it."""
    attention = 4 * shape.width
    feed_forward = 2 * shape.feed_forward
    encoder = shape.encoder_layers * (attention + feed_forward)
    decoder = shape.decoder_layers * (2 * attention + feed_forward)
    return shape.width * (vocabulary + encoder + decoder)


def _weights(start: Start, subwords: Path) -> Path | int:
    """Return the folder of the weights that training starts from, or else their number."""
    shape = shape_or_folder(start)
    if isinstance(shape, Path):
        return shape
    return parameters(shape, len(Vocabulary.joint(subwords).symbols))
