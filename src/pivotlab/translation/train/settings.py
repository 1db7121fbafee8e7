"""The settings for a translation model's training data."""

from pivotlab.core.settings import Count, Ratio, Section, Share, Whole


class DataSettings(Section):
    """How training pairs are sampled and batched. The defaults are the EC40 paper's."""

    steps: Count = 200_000  # maximum number of updates
    batch_tokens: Count = 215_040  # target tokens in an update, on average
    accumulate: Count = 1  # gradient accumulation: batches that an update is split into
    temperature: Ratio = 5.0
    label_smoothing: Share = 0.1
    seed: Whole = 1
    watched: Whole = 1000  # validation pairs for each tier's supervised and zero-shot loss curves
    # Data augmentation for a small corpus of short sentences. The paper uses neither kind.
    join: Whole = 0  # concatenate pairs into examples of up to this many subwords; 0 is off
    names: Share = 0.0  # the chance that a pair gets a made-up name or number on both sides
