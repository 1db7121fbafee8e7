"""The settings for a translation model's training data."""

from dataclasses import field
from typing import Any, Literal

from pivotlab.core.settings import Count, Ratio, Section, Share, Whole
from pivotlab.translation.train.own_loss import CROSS_ENTROPY, chosen_loss


class DataSettings(Section):
    """How training pairs are sampled, tagged, batched and learnt. The defaults are EC40's."""

    steps: Count = 200_000  # maximum number of updates
    batch_tokens: Count = 215_040  # target tokens in an update, on average
    accumulate: Count = 1  # gradient accumulation: batches that an update is split into
    temperature: Ratio = 5.0
    # Where the target language's tag goes: before the source, or as the decoder's first token.
    tag: Literal["source", "decoder"] = "source"
    label_smoothing: Share = 0.1
    loss: str = CROSS_ENTROPY  # or the name of a loss that the user has added
    loss_options: dict[str, dict[str, Any]] = field(default_factory=dict)  # by the loss's name
    seed: Whole = 1
    watched: Whole = 1000  # validation pairs for each tier's supervised and zero-shot loss curves
    # Data augmentation for a small corpus of short sentences. The paper uses neither kind.
    join: Whole = 0  # concatenate pairs into examples of up to this many subwords; 0 is off
    names: Share = 0.0  # the chance that a pair gets a made-up name or number on both sides

    def __post_init__(self) -> None:
        chosen_loss(self.loss, self.loss_options)
