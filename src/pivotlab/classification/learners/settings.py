"""The `finetune` section of the settings, which every learner reads."""

from dataclasses import field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pivotlab.classification.learners.base import ClassifierRun
from pivotlab.classification.plan import PlannedRun
from pivotlab.core.settings import Count, Must, Positive, Section, Share, Whole, require_distinct
from pivotlab.training.settings import OptimizerSettings, model_width

# The learning rate for encoders from each width on. These are the published rates of ELECTRA small,
# BERT base, the large encoders of Artetxe et al., and DeBERTa xxlarge.
_LEARNING_RATES = {0: 1e-4, 768: 2e-5, 1024: 6e-6, 1536: 3e-6}


class ProbeSettings(Section):
    c: tuple[Positive, ...] = (1, 3, 10, 30, 100, 300, 1000, 3000, 10000)  # scikit-learn's C
    folds: Annotated[int, Must(strict=True, ge=2)] = 3  # cross-validation folds for choosing C
    normalise: bool = True  # whether to scale each embedding to unit length
    sample: Annotated[float, Must(strict=True, gt=0, le=1)] = 1.0  # the share each seed trains on
    tuned_on: Count | None = None  # about the most examples on which C is chosen; all by default
    tuned_for: Literal["loss", "accuracy"] = "loss"  # on the held-out folds
    precision: Literal["float32", "int8"] = "float32"  # of the encoder; int8 only on a CPU

    def __post_init__(self) -> None:
        require_distinct("c", self.c)


class FinetuneSettings(Section):
    """How classifiers are trained. The defaults are those of Artetxe et al."""

    recipe: OptimizerSettings
    learner: str = "finetune"
    probe: ProbeSettings = field(default_factory=ProbeSettings)
    seeds: tuple[Whole, ...] = (1, 2, 3, 4, 5)
    gap_seeds: tuple[Whole, ...] = (1,)
    keep: dict[str, tuple[str, ...]] = field(default_factory=dict)  # methods to save, by task
    batch: Count = 64  # examples in an update
    accumulate: Count = 1  # gradient accumulation: micro-batches per update, grouped by length
    epochs: Count = 2
    augmented_epochs: Count = 1  # the epochs when translations are added to the training set
    # The share of examples held out for early stopping. If it is set, the epochs are a maximum.
    held_out: Annotated[float, Must(strict=True, gt=0, lt=1)] | None = None
    max_tokens: Count = 256
    freeze_embeddings: bool = False
    dropout: Share | None = None  # the checkpoint's own by default
    predict_in_float32: bool = True  # or else in the precision of `recipe`, which is faster

    def __post_init__(self) -> None:
        require_distinct("seeds", self.seeds)
        require_distinct("gap_seeds", self.gap_seeds)

    @property
    def all_seeds(self) -> list[int]:
        return list(dict.fromkeys([*self.seeds, *self.gap_seeds]))

    def recipe_for(self, encoder: Path) -> OptimizerSettings:
        """Return the recipe as it applies to the encoder in a folder."""
        return self.recipe.for_width(model_width(encoder))

    def prediction_precision(self, encoder: Path) -> str:
        return "float32" if self.predict_in_float32 else self.recipe_for(encoder).precision

    def epochs_for(self, run: ClassifierRun | PlannedRun[Any]) -> int:
        return self.epochs if len(run.train) == run.originals else self.augmented_epochs


class SizedRecipe(OptimizerSettings):
    learning_rate: Positive | None = None  # type: ignore[assignment]


class SizedFinetuneSettings(FinetuneSettings):
    """The commands' settings. Unless a learning rate is set, each encoder gets one for its size."""

    recipe: SizedRecipe

    def recipe_for(self, encoder: Path) -> OptimizerSettings:
        width = model_width(encoder)
        usual = _LEARNING_RATES[max(least for least in _LEARNING_RATES if least <= width)]
        recipe = replace(self.recipe, learning_rate=self.recipe.learning_rate or usual)
        return recipe.for_width(width)
