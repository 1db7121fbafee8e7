"""The settings of the remedies. Where one lists values, the validation set picks among them."""

from typing import Annotated, Literal

from pivotlab.core.languages import Tier
from pivotlab.core.settings import Count, Must, Section, Whole, require_distinct
from pivotlab.training.settings import OptimizerSettings

Fraction = Annotated[float, Must(strict=True, gt=0, le=1)]
WEIGHT = 0.1  # of each rival in contrastive decoding, as its authors set it


class ValidationSettings(Section):
    directions: Count = 100  # zero-shot ones, drawn at random, beside all supervised ones
    lines: Count = 10


class ContrastiveSettings(Section):
    weights: tuple[Fraction, ...] = (WEIGHT,)

    def __post_init__(self) -> None:
        require_distinct("weights", self.weights)


class TagSettings(Section):
    encoder: Literal["source", "target"] | None = None  # whose tag also leads the source


class ContinuedTrainingSettings(Section):
    """Further training. Its batches are otherwise made as the model's own were."""

    steps: tuple[Count, ...]
    share: Fraction  # of the examples that are new; the rest are the corpus's
    recipe: OptimizerSettings
    batch_tokens: Count | None = None
    accumulate: Count | None = None

    def __post_init__(self) -> None:
        require_distinct("steps", self.steps)


class BacktranslationSettings(ContinuedTrainingSettings):
    weak: tuple[Tier, ...] = ("low", "extremely_low")  # by the pairs really used
    lines: Whole  # of monolingual text for each weak language, at most
    pairs: Count  # synthetic ones between other languages than English, in all


class MultiparallelSettings(ContinuedTrainingSettings):
    lines: Count = 100
