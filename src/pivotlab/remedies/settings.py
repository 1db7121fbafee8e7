"""The settings of the remedies. Where one lists values, the validation set picks among them."""

from dataclasses import field
from typing import Annotated, Literal, get_args

from pivotlab.core.languages import Tier
from pivotlab.core.recipe import Recipe
from pivotlab.core.settings import Count, Must, Name, Section, Whole, require_distinct

Remedy = Literal["pivot", "contrastive", "tags", "backtranslation", "multiparallel"]
REMEDIES: tuple[Remedy, ...] = get_args(Remedy)
Fraction = Annotated[float, Must(strict=True, gt=0, le=1)]
WEIGHT = 0.1  # of each rival in contrastive decoding, as its authors set it


class Validation(Section):
    directions: Count = 100  # zero-shot ones, drawn at random, beside all supervised ones
    lines: Count = 10


class ContrastiveSettings(Section):
    weights: tuple[Fraction, ...] = (WEIGHT,)

    def __post_init__(self) -> None:
        require_distinct("weights", self.weights)


class TagSettings(Section):
    encoder: Literal["source", "target"] | None = None  # whose tag also leads the source


class Continuation(Section):
    """Further training. Its batches are otherwise made as the model's own were."""

    steps: tuple[Count, ...]
    share: Fraction  # of the examples that are new; the rest are the corpus's
    recipe: Recipe
    batch_tokens: Count | None = None
    accumulate: Count | None = None

    def __post_init__(self) -> None:
        require_distinct("steps", self.steps)


class BacktranslationSettings(Continuation):
    weak: tuple[Tier, ...] = ("low", "extremely_low")  # by the pairs really used
    lines: Whole  # of monolingual text for each weak language, at most
    pairs: Count  # synthetic ones between other languages than English, in all


class MultiparallelSettings(Continuation):
    lines: Count = 100


class RemedySettings(Section):
    run: tuple[Remedy, ...] | Literal["all"] = ()
    model: Name | None = None  # the baseline; by default the first that is trained
    valid: Validation = field(default_factory=Validation)
    contrastive: ContrastiveSettings = field(default_factory=ContrastiveSettings)
    tags: TagSettings = field(default_factory=TagSettings)
    backtranslation: BacktranslationSettings | None = None
    multiparallel: MultiparallelSettings | None = None

    def __post_init__(self) -> None:
        for name in self.names:
            if not getattr(self, name, True):
                raise ValueError(f"run has {name}, which needs its settings")

    @property
    def names(self) -> list[Remedy]:
        """With the pivot whenever there is any."""
        wanted = REMEDIES if self.run == "all" else self.run and ("pivot", *self.run)
        return [name for name in REMEDIES if name in wanted]
