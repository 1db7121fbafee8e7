"""The remedies for poor zero-shot translation. To add one, add a function and an entry."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pivotlab.core.errors import PivotlabError
from pivotlab.core.settings import Name, Section
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.engines.model.vocabulary import Tagging
from pivotlab.runtime.additions import bound_options
from pivotlab.translation.remedies.backtranslation import backtranslation
from pivotlab.translation.remedies.baseline import Baseline, Candidate
from pivotlab.translation.remedies.contrastive import Contrastive
from pivotlab.translation.remedies.multiparallel import multiparallel
from pivotlab.translation.remedies.pivot import Pivot
from pivotlab.translation.remedies.settings import (
    BacktranslationSettings,
    ContrastiveSettings,
    MultiparallelSettings,
    TagSettings,
    ValidationSettings,
)
from pivotlab.translation.train.starts import Retagged


@dataclass(frozen=True)
class Remedy:
    description: str  # completes a sentence in the report that starts with the remedy's name
    # Yields a system for each hyperparameter value, given the remedy's section of `RemedySettings`.
    candidates: Callable[[Any, Baseline], Iterable[Candidate]]
    # For a remedy without training: builds its engine from another, given the `--contrast` weight.
    decoder: Callable[[Engine, float], Engine] | None = None
    from_scratch: bool = False  # whether it trains the baseline's architecture again
    own: Callable[..., object] | None = None  # the user's function, if the user has added it


def _pivot(settings: None, baseline: Baseline) -> Iterator[Candidate]:
    yield Candidate(Pivot(baseline.engine))


def _contrasted(engine: Engine, weight: float) -> Engine:
    if not isinstance(engine, ModelEngine):
        raise PivotlabError(
            f"Contrastive decoding needs a model's weights, and {engine.name} has none"
        )
    return Contrastive(engine.checkpoint, engine.runtime, weight)


def _contrastive(settings: ContrastiveSettings, baseline: Baseline) -> Iterator[Candidate]:
    for weight in settings.weights:
        engine = _contrasted(baseline.engine, weight)
        yield Candidate(engine, engine.setting)


def _tags(settings: TagSettings, baseline: Baseline) -> Iterator[Candidate]:
    """Train the baseline again from scratch, with the target's tag on the decoder side."""
    train = baseline.train
    start = Retagged(train.models[baseline.name], Tagging(settings.encoder, decoder=True))
    engine = baseline.trained("tags", start, train.data, train.recipe)
    yield Candidate(engine, f"{settings.encoder or 'no'} tag on the source")


REMEDIES = {
    "pivot": Remedy(
        "translates into English, and from there into the target.",
        _pivot,
        decoder=lambda engine, weight: Pivot(engine),
    ),
    "contrastive": Remedy(
        "penalises the pieces that the model would also choose if it were asked for English, or "
        "for the source's language.",
        _contrastive,
        decoder=_contrasted,
    ),
    "tags": Remedy(
        "is trained afresh, with the target's tag leading the output.", _tags, from_scratch=True
    ),
    "backtranslation": Remedy(
        "continues training, with sources that the model wrote itself for real targets: in English "
        "for unseen text in weak languages, and in the other languages for every target.",
        backtranslation,
    ),
    "multiparallel": Remedy(
        "continues training on a few validation sentences in every direction.", multiparallel
    ),
}


class RemedySettings(Section):
    run: tuple[str, ...] | Literal["all"] = ()
    model: Name | None = None  # the baseline; by default the first model under `train`
    valid: ValidationSettings = field(default_factory=ValidationSettings)
    contrastive: ContrastiveSettings = field(default_factory=ContrastiveSettings)
    tags: TagSettings = field(default_factory=TagSettings)
    backtranslation: BacktranslationSettings | None = None
    multiparallel: MultiparallelSettings | None = None
    options: dict[str, dict[str, Any]] = field(default_factory=dict)  # of the user's own, by name

    def __post_init__(self) -> None:
        if self.run != "all":
            for name in self.run:
                if name not in REMEDIES:
                    raise ValueError(f"run has no remedy {name}; known: {', '.join(REMEDIES)}")
        for name in self.names:
            if hasattr(self, name) and getattr(self, name) is None:
                raise ValueError(f"run includes {name}, so remedies.{name} must be set")
        for name in self.options:
            if name not in REMEDIES or not REMEDIES[name].own:
                raise ValueError(f"options.{name}: no file in `additions` adds such a remedy")
        for name in [*self.options, *self.names]:
            self.of(name)

    def of(self, remedy: str) -> Any:
        """Return a remedy's section, or the checked options of one that the user has added."""
        own = REMEDIES[remedy].own
        if own:
            return bound_options(own, self.options.get(remedy, {}), f"options.{remedy}")
        return getattr(self, remedy, None)

    @property
    def runs_own(self) -> bool:
        """Say whether a remedy of the user's is among those to run."""
        return any(REMEDIES[name].own for name in self.names)

    @property
    def names(self) -> list[str]:
        """Return the remedies to run, which include `pivot` whenever any remedy runs."""
        if self.run == "all":
            return list(REMEDIES)
        if not self.run:
            return []
        return [name for name in REMEDIES if name == "pivot" or name in self.run]


def describe_remedies(systems: Iterable[str]) -> dict[str, str]:
    return {name: REMEDIES[name].description for name in systems if name in REMEDIES}


def require_decoder(remedy: str | None, weight: float) -> None:
    """Raise an error unless the remedy needs no training and the contrast weight is in (0, 1]."""
    usable = [name for name, entry in REMEDIES.items() if entry.decoder]
    if remedy not in (None, *usable):
        raise PivotlabError(
            f"--remedy must be {' or '.join(usable)}, not {remedy!r}. "
            "The others train a model, so only the pipeline can run them."
        )
    if not 0 < weight <= 1:
        raise PivotlabError(f"--contrast must be above 0 and at most 1, not {weight}")


def with_remedy(engine: Engine, remedy: str | None, weight: float) -> Engine:
    """Return the engine with a remedy that needs no training, or as it is if none is named."""
    decoder = REMEDIES[remedy].decoder if remedy else None
    return decoder(engine, weight) if decoder else engine
