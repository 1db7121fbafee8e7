"""The settings of the remedies. Where one lists several values, validation picks the best."""

from typing import Annotated, Literal

from pivotlab.core.languages import Tier
from pivotlab.core.settings import Count, Must, Section, Whole, require_distinct
from pivotlab.training.settings import OptimizerSettings

Fraction = Annotated[float, Must(strict=True, gt=0, le=1)]
WEIGHT = 0.1  # of each contrastive language, as in Sennrich et al.'s contrastive decoding


class ValidationSettings(Section):
    directions: Count = 100  # zero-shot directions drawn at random; all supervised ones are used
    lines: Count = 10


class ContrastiveSettings(Section):
    weights: tuple[Fraction, ...] = (WEIGHT,)

    def __post_init__(self) -> None:
        require_distinct("weights", self.weights)


class TagSettings(Section):
    encoder: Literal["source", "target"] | None = None  # whose tag also starts the source


class ContinuedTrainingSettings(Section):
    """The settings for training the baseline further. Other data settings are the baseline's."""

    steps: tuple[Count, ...]
    share: Fraction  # fraction of examples that are new; the rest come from the corpus
    recipe: OptimizerSettings
    batch_tokens: Count | None = None
    accumulate: Count | None = None

    def __post_init__(self) -> None:
        require_distinct("steps", self.steps)


class BacktranslationSettings(ContinuedTrainingSettings):
    weak: tuple[Tier, ...] = ("low", "extremely_low")  # tiers to augment, by actual corpus size
    lines: Whole  # maximum lines of monolingual text for each language in those tiers
    pairs: Count  # total number of synthetic pairs between non-English languages


class MultiparallelSettings(ContinuedTrainingSettings):
    lines: Count = 100
