"""Scoring remedies on validation text, so that the test set never selects a hyperparameter."""

import random
from functools import partial
from itertools import permutations
from pathlib import Path
from statistics import fmean

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.spreading import spread
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.settings import ValidationSettings
from pivotlab.translation.scoring.metrics.chrf import Chrf

Texts = dict[str, list[str]]  # by language


def halves(testsets: Path) -> tuple[Texts, Texts]:
    """Return contiguous training and tuning halves, which keep NTREX's articles together."""
    valid = read_testset(testsets, "valid")
    if len(valid) < 3 or not (middle := len(valid[ENGLISH]) // 2):
        raise PivotlabError("Remedies need 2+ validation lines in English and two other languages")
    return {x: y[:middle] for x, y in valid.items()}, {x: y[middle:] for x, y in valid.items()}


class ValidationScorer:
    def __init__(self, settings: ValidationSettings, testsets: Path, decoding: Decoding) -> None:
        texts = {x: evenly_spaced(y, settings.lines) for x, y in halves(testsets)[1].items()}
        pairs = list(permutations(texts, 2))
        others = [pair for pair in pairs if ENGLISH not in pair]
        self._groups = {
            "zero_shot": random.Random(0).sample(others, min(len(others), settings.directions)),
            "supervised": [pair for pair in pairs if ENGLISH in pair],
        }
        self._texts, self._decoding = texts, decoding

    def __call__(self, name: str, engine: Engine) -> dict[str, float]:
        """Return the engine's mean chrF++ on the zero-shot and on the supervised directions."""
        work = partial(self._mean, engine)
        pairs = [pair for group in self._groups.values() for pair in group]
        (means,) = spread(engine, f"Validating {name}", work, [self._groups], len, lambda _: pairs)
        return means

    def _mean(self, engine: Engine, groups: dict[str, list[tuple[str, str]]]) -> dict[str, float]:
        scorers = {code: Chrf(lines, code) for code, lines in self._texts.items()}
        means = {}
        for group, pairs in groups.items():
            jobs = [TranslationJob(self._texts[source], source, target) for source, target in pairs]
            found = zip(jobs, engine.translate(jobs, self._decoding), strict=True)
            means[group] = fmean(scorers[x.target].score(y.texts) for x, y in found)
        return means
