"""Retraining the baseline from scratch with the target language's tag on the decoder side."""

from collections.abc import Iterator

from pivotlab.engines.model.vocabulary import Tagging
from pivotlab.translation.remedies.baseline import Baseline, Candidate
from pivotlab.translation.remedies.settings import TagSettings
from pivotlab.translation.train.starts import Retagged


def tags(settings: TagSettings, baseline: Baseline) -> Iterator[Candidate]:
    train = baseline.train
    start = Retagged(train.models[baseline.name], Tagging(settings.encoder, decoder=True))
    engine = baseline.trained("tags", start, train.data, train.recipe)
    yield Candidate(engine, f"{settings.encoder or 'no'} tag on the source")
