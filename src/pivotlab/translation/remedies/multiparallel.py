"""A short fine-tuning on a few multi-parallel sentences (Wu et al., 2024), in every direction."""

from collections.abc import Iterator
from itertools import permutations

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.model.conventions import match_key
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.baseline import Baseline, Candidate
from pivotlab.translation.remedies.settings import MultiparallelSettings
from pivotlab.translation.remedies.validation import halves


def multiparallel(settings: MultiparallelSettings, baseline: Baseline) -> Iterator[Candidate]:
    """Fine-tune on the validation set's training half, less any test or tuning sentences."""
    spare, choosing = halves(baseline.data / "testsets")
    test = read_testset(baseline.data / "testsets", "test")
    taken = {code: set(map(match_key, test[code] + choosing[code])) for code in spare}
    rows = [dict(zip(spare, texts, strict=True)) for texts in zip(*spare.values(), strict=True)]
    free = [row for row in rows if not any(match_key(row[x]) in taken[x] for x in row)]
    if not free:
        raise PivotlabError("multiparallel: every candidate sentence is in the tuning or test set")
    if len(free) < settings.lines:
        log.warning("multiparallel: only %d validation sentences can be trained on", len(free))
    if lacking := [code for code in test if code not in spare]:
        log.warning("multiparallel: the validation set lacks %s", ", ".join(lacking))
    chosen = [
        {code: baseline.tokenise(text, code) for code, text in row.items()}
        for row in evenly_spaced(free, settings.lines)
    ]
    pairs = [(x, y, row[x], row[y]) for row in chosen for x, y in permutations(row, 2)]
    real = sum(ENGLISH not in pair[:2] for pair in pairs)
    return baseline.continued("multiparallel", settings, pairs, real_pairs=real)
