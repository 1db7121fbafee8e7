"""A short fine-tuning on a few multi-parallel sentences (Wu et al., 2024), in every direction."""

from collections.abc import Iterator
from itertools import permutations

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.model.conventions import match_key
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.baseline import Baseline, Candidate, Pair, TrainingCost
from pivotlab.translation.remedies.settings import MultiparallelSettings
from pivotlab.translation.remedies.validation import halves


def multiparallel(settings: MultiparallelSettings, baseline: Baseline) -> Iterator[Candidate]:
    """Fine-tune on the validation set's training half, less any test or tuning sentences."""
    training, tuning = halves(baseline.data / "testsets")
    test = read_testset(baseline.data / "testsets", "test")
    held_out = {code: set(map(match_key, test[code] + tuning[code])) for code in training}
    usable = []
    for texts in zip(*training.values(), strict=True):
        row = dict(zip(training, texts, strict=True))
        if not any(match_key(text) in held_out[code] for code, text in row.items()):
            usable.append(row)
    if not usable:
        raise PivotlabError("multiparallel: every candidate sentence is in the tuning or test set")
    if len(usable) < settings.lines:
        log.warning("multiparallel: only %d validation sentences can be trained on", len(usable))
    lacking = [code for code in test if code not in training]
    if lacking:
        log.warning("multiparallel: the validation set lacks %s", ", ".join(lacking))
    pairs = []
    for row in evenly_spaced(usable, settings.lines):
        tokenised = {code: baseline.tokenise(text, code) for code, text in row.items()}
        for source, target in permutations(tokenised, 2):
            pairs.append(Pair(source, target, tokenised[source], tokenised[target]))
    without_english = sum(ENGLISH not in (pair.source, pair.target) for pair in pairs)
    cost = TrainingCost(real_pairs=without_english)
    return baseline.continued("multiparallel", settings, pairs, cost)
