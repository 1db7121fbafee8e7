"""The settings for what a translation model sees in training."""

from pivotlab.core.settings import Count, Ratio, Section, Share, Whole


class DataSettings(Section):
    """The defaults are the paper's."""

    steps: Count = 200_000  # at most
    batch_tokens: Count = 215_040  # target tokens in an update, on average
    accumulate: Count = 1  # passes that an update is split into
    temperature: Ratio = 5.0
    label_smoothing: Share = 0.1
    seed: Whole = 1
    watched: Whole = 1000  # validation pairs behind each curve by tier, supervised and zero-shot
    # Aids for a small corpus of short sentences. The paper uses neither.
    join: Whole = 0  # join pairs into examples of up to this many pieces
    names: Share = 0.0  # the chance that a pair gets a made-up name or number on both sides
