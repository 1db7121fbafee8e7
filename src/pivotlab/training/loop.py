"""The one training loop, for translation models and classifiers alike.

An update's data and randomness depend only on its number, so a resumed run ends with the same
weights as one that was never interrupted.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from pivotlab.core.digests import derive_seed
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import atomic
from pivotlab.runtime import hardware, memory
from pivotlab.runtime.console import log, progress
from pivotlab.runtime.saving import SaveTimer
from pivotlab.runtime.splits import BatchTooLargeError, read_halvings
from pivotlab.training.optimizers import build_optimizers, learning_rate
from pivotlab.training.settings import OptimizerSettings

Point = dict[str, float]
_ACCELERATE_PRECISIONS = {"float32": "no", "bfloat16": "bf16", "float16": "fp16"}


@dataclass(frozen=True)
class Batch:
    tensors: dict[str, torch.Tensor]  # the model's arguments
    size: float  # the number of target tokens or examples, by which the loss is normalised

    def on(self, model: nn.Module) -> dict[str, torch.Tensor]:
        device = next(model.parameters()).device
        return {name: tensor.to(device) for name, tensor in self.tensors.items()}

    def __len__(self) -> int:
        return min(map(len, self.tensors.values()))

    def rows(self, start: int, end: int) -> "Batch":
        """Return a slice of the examples, keeping the whole batch's `size`."""
        return replace(
            self, tensors={name: tensor[start:end] for name, tensor in self.tensors.items()}
        )

    def split(self, parts: int) -> list["Batch"]:
        step = math.ceil(len(self) / parts)
        return [self.rows(start, start + step) for start in range(0, len(self), step)]


@dataclass(frozen=True)
class TrainingData:
    """The batches, seed and number of updates for a training run, and its validation data."""

    title: str
    seed: int
    steps: int
    batches: Callable[[int], list[Batch]]  # returns the micro-batches of update 0, 1, ...
    validation: Callable[[], Iterable[Batch]] | None = None
    watched: Mapping[str, list[Batch]] = field(default_factory=dict)  # only for loss curves


class TrainingState:
    """The model, optimisers and progress of a training run, as saved in a checkpoint."""

    def __init__(self, model: nn.Module, recipe: OptimizerSettings, checkpoint: Path) -> None:
        # accelerate keeps one precision per process unless its state is reset. That method is
        # private, so pyproject.toml bounds accelerate's version.
        AcceleratorState._reset_state(reset_partial_state=True)
        self.accelerator = Accelerator(
            cpu=hardware.announced_device() == "cpu",
            mixed_precision=_ACCELERATE_PRECISIONS[recipe.for_width().precision],
        )
        self.model: nn.Module = self.place(model)
        self.optimizers = [
            self.accelerator.prepare(optimizer) for optimizer in build_optimizers(model, recipe)
        ]
        self.recipe = recipe
        self.step = 0
        self.checkpoint = checkpoint
        self.halvings = read_halvings(checkpoint)
        self.curve: list[Point] = []
        self.losses: list[torch.Tensor] = []  # of the updates since the last point of the curve
        self.best: dict[str, torch.Tensor] = {}

    @property
    def parts(self) -> int:
        """Return the number of slices into which this update cuts each micro-batch."""
        halvings_so_far = [step for step in self.halvings if step <= self.step]
        return int(2 ** len(halvings_so_far))

    def place(self, model: nn.Module) -> Any:
        return self.accelerator.prepare(model)

    def agreed(self, choice: bool) -> bool:
        """Return True if any process of this run chose True, so that all of them act alike."""
        return choice

    def update(self, training_data: TrainingData) -> torch.Tensor:
        batches = training_data.batches(self.step)
        # Each micro-batch has its own seed, so its result does not depend on which process runs it.
        passes = [
            (derive_seed(training_data.seed, self.step, number), batch)
            for number, batch in enumerate(batches)
        ]
        loss = self.gradients(passes, sum(batch.size for batch in batches))
        if self.recipe.clip_norm:
            self.accelerator.clip_grad_norm_(self.model.parameters(), self.recipe.clip_norm)
        self.step += 1
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate(self.recipe, self.step, training_data.steps)
            optimizer.step()
            optimizer.zero_grad()
        return loss

    def gradients(self, passes: list[tuple[int, Batch]], size: float) -> torch.Tensor:
        """Backpropagate the micro-batches' summed loss divided by `size`, and return that loss."""
        loss = self._backward_if_it_fits(passes, size)
        if loss is None:  # it may fit once the memory that earlier updates left in pieces is freed
            self.model.zero_grad()
            memory.release()
            loss = self._backward_if_it_fits(passes, size)
        if self.agreed(loss is None) or loss is None:
            if self.agreed(any(len(batch) > self.parts for _, batch in passes)):
                raise BatchTooLargeError(self.step, self.checkpoint)
            raise PivotlabError(memory.HOPELESS)
        return loss

    def _backward_if_it_fits(
        self, passes: list[tuple[int, Batch]], size: float
    ) -> torch.Tensor | None:
        try:
            return self._backward(passes, size)
        except (RuntimeError, MemoryError) as error:
            if not memory.out_of_memory(error):
                raise
            self.on_lack_of_memory()
        return None

    def on_lack_of_memory(self) -> None:
        """Raise an error if this kind of training cannot recover."""

    def _backward(self, passes: list[tuple[int, Batch]], size: float) -> torch.Tensor:
        total = torch.zeros((), device=self.accelerator.device)
        # On a CPU, the backward pass of fused attention is several times slower in 16 bits.
        unfused = self.accelerator.device.type == "cpu" and self.accelerator.mixed_precision != "no"
        with sdpa_kernel(SDPBackend.MATH) if unfused else nullcontext():
            for seed, batch in passes:
                torch.manual_seed(seed)
                for part in batch.split(self.parts):
                    loss = self.model(**part.on(self.model)) / size
                    self.accelerator.backward(loss)
                    total += loss.detach()
        return total

    def mean_loss(self, batches: Iterable[Batch]) -> float:
        loss, size = summed_loss(self.model, batches)
        return loss / size

    def weights(self) -> list[tuple[str, torch.Tensor]]:
        return [
            (name, weight.detach())
            for name, weight in self.model.named_parameters()
            if weight.requires_grad
        ]

    def _stateful(self) -> list[Any]:
        if self.accelerator.scaler is None:
            return self.optimizers
        return [*self.optimizers, self.accelerator.scaler]

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "curve": self.curve,
            "losses": self.losses,
            "best": self.best,
            "weights": dict(self.weights()),
            "parts": [part.state_dict() for part in self._stateful()],
        }

    def save(self) -> None:
        state = self.state()
        if self.accelerator.is_main_process:
            save_tensors(state, self.checkpoint)

    def restore(self, state: dict[str, Any]) -> None:
        self.step = state["step"]
        self.curve = state["curve"]
        self.best = state["best"]
        self.losses = [loss.to(self.accelerator.device) for loss in state["losses"]]
        self.model.load_state_dict(state["weights"], strict=False)
        for part, saved in zip(self._stateful(), state["parts"], strict=True):
            part.load_state_dict(saved)


def fit(
    model: nn.Module,
    training_data: TrainingData,
    recipe: OptimizerSettings,
    checkpoint: Path,
    record: Callable[[Point], None] = lambda point: None,
    kind: type[TrainingState] = TrainingState,
) -> list[Point]:
    """Train in place, resuming from `checkpoint` if it exists, and return the curve.

    The model's forward pass must return a batch's summed loss. With validation data the model
    ends with its best weights; without, with its last. The checkpoint is saved every
    `checkpoint_seconds`, and after the update during which a scheduler's warning arrives. Call this
    within `runtime.splits.cached_training`, which goes on if an update runs out of memory.
    """
    run = kind(model, recipe, checkpoint)
    if checkpoint.exists():
        run.restore(torch.load(checkpoint, map_location="cpu", weights_only=True))
        log.info("%s: resuming after update %d", training_data.title, run.step)
    for point in run.curve:
        record(point)

    steps = training_data.steps
    timer = SaveTimer(recipe.checkpoint_seconds)
    model.train()
    with progress(training_data.title, steps, run.step) as bar, timer.holding_signals():
        while run.step < steps and not _out_of_patience(run.curve, recipe.patience):
            run.losses.append(run.update(training_data))
            bar.update()
            at_point = run.step % recipe.interval == 0 or run.step == steps
            if at_point:
                point = _add_point(run, training_data)
                bar.set_postfix(_shown_losses(point), refresh=False)
                model.train()
            if run.agreed(timer.due()):
                _require_finite(map(float, run.losses), training_data.title, run.step)
                with timer.saving():
                    run.save()
            if at_point:
                record(point)

    model.load_state_dict(run.best, strict=False)
    model.eval()
    return run.curve


def _add_point(run: TrainingState, training_data: TrainingData) -> Point:
    """Add the current losses to the curve, and keep the weights if they are the best so far."""
    point = {"step": run.step, "train_loss": torch.stack(run.losses).mean().item()}
    if training_data.validation:
        point["valid_loss"] = run.mean_loss(training_data.validation())
    for name, batches in training_data.watched.items():
        point[f"{name}_loss"] = run.mean_loss(batches)
    _require_finite(point.values(), training_data.title, run.step)
    run.curve.append(point)
    run.losses = []
    if training_data.validation and _best_index(run.curve) == len(run.curve) - 1:
        run.best = {name: weight.to("cpu", copy=True) for name, weight in run.weights()}
    return point


def _shown_losses(point: Point) -> dict[str, str]:
    return {name: f"{point[name]:.3f}" for name in ("train_loss", "valid_loss") if name in point}


def _require_finite(losses: Iterable[float], title: str, step: int) -> None:
    if not all(map(math.isfinite, losses)):
        raise PivotlabError(
            f"{title}: the loss is no longer a number by update {step}. "
            "Lower the learning rate, or train in float32."
        )


def save_tensors(state: object, path: Path) -> None:
    """Save atomically through a file object; given a path, torch would not report a full disk."""
    with atomic(path) as scratch, scratch.open("wb") as file:
        torch.save(state, file)


@torch.no_grad()
def summed_loss(model: nn.Module, batches: Iterable[Batch]) -> tuple[float, float]:
    """Return the summed loss and the number of target tokens or examples."""

    def loss(batch: Batch, rows: Sequence[int]) -> list[float]:
        return [model(**batch.rows(rows[0], rows[-1] + 1).on(model)).item()]

    model.eval()
    total, size = 0.0, 0.0
    for batch in batches:
        total += sum(memory.within_memory(partial(loss, batch), range(len(batch))))
        size += batch.size
    return total, size


def _best_index(curve: list[Point]) -> int:
    return min(range(len(curve)), key=lambda index: curve[index]["valid_loss"])


def _out_of_patience(curve: list[Point], patience: int | None) -> bool:
    if patience is None or not curve or "valid_loss" not in curve[-1]:
        return False
    return len(curve) - 1 - _best_index(curve) >= patience
