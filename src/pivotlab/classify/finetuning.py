"""One training run, by fine-tuning or as a linear probe, from an encoder to its predictions."""

import gc
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache, partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np

from pivotlab.classify.embeddings import CachedEmbedder
from pivotlab.classify.examples import Example, Probabilities, read_examples
from pivotlab.classify.holdout import set_aside
from pivotlab.classify.probe import Probe, ProbeSettings
from pivotlab.core import hardware
from pivotlab.core.cache import cached
from pivotlab.core.checkpoints import Checkpoint
from pivotlab.core.console import log
from pivotlab.core.curves import Point
from pivotlab.core.files import read_json, write_json
from pivotlab.core.fingerprints import digest
from pivotlab.core.recipe import Recipe
from pivotlab.core.sampling import chunks, evenly_spaced
from pivotlab.core.settings import Count, Must, Section, Share, Whole, require_distinct

if TYPE_CHECKING:
    from pivotlab.classify.classifier import Classifier
    from pivotlab.core.training import Batch

_PATIENCE = 3  # validations without a new best, unless the recipe sets its own
_CHECKED = 500  # training examples on which a model's fit is measured


class FinetuneSettings(Section):
    """The defaults are the paper's."""

    recipe: Recipe
    learner: Literal["finetune", "probe"] = "finetune"
    probe: ProbeSettings = field(default_factory=ProbeSettings)
    seeds: tuple[Whole, ...] = (1, 2, 3, 4, 5)
    gap_seeds: tuple[Whole, ...] = (1,)
    keep: dict[str, tuple[str, ...]] = field(default_factory=dict)  # methods, by task
    batch: Count = 64  # examples in an update
    accumulate: Count = 1  # passes that an update is split into, by length
    epochs: Count = 2
    augmented_epochs: Count = 1  # where the training set includes translations
    # With this share held out, the epochs are a limit, and the held-out loss stops training.
    held_out: Annotated[float, Must(strict=True, gt=0, lt=1)] | None = None
    max_tokens: Count = 256
    freeze_embeddings: bool = False
    dropout: Share | None = None  # the checkpoint's own by default

    def __post_init__(self) -> None:
        require_distinct("seeds", self.seeds)
        require_distinct("gap_seeds", self.gap_seeds)

    def passes_over(self, train: list[Path]) -> int:
        return self.epochs if len(train) == 1 else self.augmented_epochs


@dataclass(frozen=True)
class Run:
    title: str
    encoder: Checkpoint
    train: list[Path]  # the original, then any translations
    tests: list[Path]
    seed: int
    keep: bool = False  # the classifier itself, and not only its predictions


@dataclass(frozen=True)
class Fit:
    """How training went."""

    examples: int  # that it learnt from, translations included
    train_accuracy: float  # percent, on those of the first training file
    c: float | None = None  # the probe's inverse regularisation strength
    updates: int | None = None  # behind the fine-tuned weights
    converged: bool | None = None  # whether the held-out loss had stopped falling


@dataclass(frozen=True)
class Outcome:
    curve: list[Point]
    fit: Fit
    predictions: list[list[Probabilities]]  # for each test set
    precision: str  # of the training
    classifier: Path  # there only for a run with `keep`

    @classmethod
    def read(cls, entry: Path) -> Self:
        result = read_json(entry / "result.json")
        return cls(**result | {"fit": Fit(**result["fit"])}, classifier=entry / "classifier")


@dataclass(frozen=True)
class _Trained:
    model: "Classifier | Probe"
    curve: list[Point]
    fit: Fit


def finetune(settings: FinetuneSettings, run: Run) -> Path:
    """Return the work cache's entry with the run's `Outcome`. Train only if a part is lacking."""
    probing = settings.learner == "probe"
    precision = "float32" if probing else hardware.training_precision(settings.recipe.precision)
    own = replace(settings, seeds=(run.seed,), gap_seeds=(run.seed,), keep={})
    training = digest(run.encoder.revision, run.train, own, hardware.device(), precision)

    def build(folder: Path) -> None:
        state = folder / "checkpoint.pt"

        @cache
        def trained() -> _Trained:
            done = _probe(run, settings) if probing else _train(run, settings, state)
            log.info("%s: %.0f%% right on its training data", run.title, done.fit.train_accuracy)
            return done

        def part(subject: object, compute: Callable[[], object]) -> object:
            """An entry of its own, which a run with other test sets finds too."""

            def write(entry: Path) -> None:
                write_json(entry / "part.json", compute())

            return read_json(
                cached("predictions", __name__, [training, subject], write) / "part.json"
            )

        def predict(path: Path) -> list[Probabilities]:
            return trained().model.probabilities(read_examples(path), settings.batch)

        result = {
            "curve": part("curve", lambda: trained().curve),
            "fit": part("fit", lambda: asdict(trained().fit)),
            "predictions": [part(path, partial(predict, path)) for path in run.tests],
            "precision": precision,
        }
        if run.keep:
            trained().model.save(folder / "classifier", run.encoder)
        write_json(folder / "result.json", result)
        state.unlink(missing_ok=True)
        trained.cache_clear()
        gc.collect()  # accelerate ties a model into a cycle, which would keep it in memory

    return cached("classifiers", __name__, [training, run.tests, run.keep], build, resumes=True)


def _split(run: Run, share: float) -> tuple[list[Example], list[Example], list[Example]]:
    """Return the examples to learn from, those of them in the first file, and the other share."""
    files = list(map(read_examples, run.train))
    aside = set_aside(files[0], share, run.seed)
    return (
        [example for file in files for example in file if example.id not in aside],
        [example for example in files[0] if example.id not in aside],
        [example for file in files for example in file if example.id in aside],
    )


def _accuracy(model: "Classifier | Probe", examples: list[Example], batch: int) -> float:
    checked = evenly_spaced(examples, _CHECKED)
    found = zip(checked, model.probabilities(checked, batch), strict=True)
    return 100 * fmean(max(row, key=row.__getitem__) == example.label for example, row in found)


def _probe(run: Run, settings: FinetuneSettings) -> _Trained:
    examples, originals, _ = _split(run, 1 - settings.probe.sample)
    embedder = CachedEmbedder(run.encoder, settings.max_tokens)
    probe = Probe.fit(embedder, examples, settings.probe, run.seed)
    accuracy = _accuracy(probe, originals, settings.batch)
    return _Trained(probe, [], Fit(len(examples), accuracy, c=probe.head.c))


def _train(run: Run, settings: FinetuneSettings, state: Path) -> _Trained:
    import torch

    from pivotlab.classify.classifier import Classifier, length
    from pivotlab.core.training import Course, fit

    examples, originals, held_out = _split(run, settings.held_out or 0)
    labels = [] if examples[0].choices else sorted({example.label for example in examples})
    torch.manual_seed(run.seed)
    model = Classifier(run.encoder.folder, labels, settings.max_tokens)
    model.encoder.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
    if settings.dropout is not None:
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = settings.dropout

    steps = settings.passes_over(run.train) * math.ceil(len(examples) / settings.batch)
    course = Course(run.title, run.seed, steps, _batches(model, examples, settings, run.seed))
    recipe = settings.recipe
    if held_out:
        rows = sorted(((model.encode(x), x.label) for x in held_out), key=lambda x: length(x[0]))
        valid = [model.collate(*zip(*part, strict=True)) for part in chunks(rows, settings.batch)]
        course = replace(course, validation=lambda: valid)
        # Validating more often than once for each pass over the originals would stop on noise.
        interval = max(recipe.interval, math.ceil(len(originals) / settings.batch))
        recipe = replace(recipe, interval=interval, patience=recipe.patience or _PATIENCE)
    curve = fit(model, course, recipe, state)
    best = min(curve, key=lambda point: point["valid_loss"]) if held_out else curve[-1]
    summary = Fit(
        len(examples),
        _accuracy(model, originals, settings.batch),
        updates=int(best["step"]),
        converged=best is not curve[-1] if held_out else None,
    )
    return _Trained(model, curve, summary)


def _batches(
    model: "Classifier", examples: list[Example], settings: FinetuneSettings, seed: int
) -> Callable[[int], list["Batch"]]:
    from pivotlab.classify.classifier import length

    @lru_cache(1)
    def order(epoch: int) -> list[int]:
        return list(np.random.default_rng([seed, epoch]).permutation(len(examples)))

    def batches(step: int) -> list["Batch"]:
        epoch, place = divmod(step, math.ceil(len(examples) / settings.batch))
        chosen = order(epoch)[place * settings.batch : (place + 1) * settings.batch]
        rows = [(model.encode(examples[index]), examples[index].label) for index in chosen]
        rows.sort(key=lambda row: length(row[0]))
        size = math.ceil(len(rows) / settings.accumulate)
        parts = (rows[start : start + size] for start in range(0, len(rows), size))
        return [model.collate(*zip(*part, strict=True)) for part in parts]

    return batches
