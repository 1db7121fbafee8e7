"""Scoring remedies on validation text, so that the test set never selects a hyperparameter."""

import random
from itertools import permutations
from pathlib import Path
from statistics import fmean

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Direction, TranslationJob
from pivotlab.engines.spreading import spread
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.settings import ValidationSettings
from pivotlab.translation.scoring.metrics.chrf import Chrf

Texts = dict[str, list[str]]  # by language


def halves(testsets: Path) -> tuple[Texts, Texts]:
    """Return contiguous training and tuning halves, which keep NTREX's articles together."""
    valid = read_testset(testsets, "valid")
    if len(valid) < 3 or len(valid[ENGLISH]) < 2:
        raise PivotlabError(
            "The remedies need a validation set of at least two lines, "
            "in English and two other languages"
        )
    middle = len(valid[ENGLISH]) // 2
    training = {code: lines[:middle] for code, lines in valid.items()}
    tuning = {code: lines[middle:] for code, lines in valid.items()}
    return training, tuning


class ValidationScorer:
    """Scores every candidate on the same lines of the tuning half, in the same directions."""

    def __init__(self, settings: ValidationSettings, testsets: Path, decoding: Decoding) -> None:
        _, tuning = halves(testsets)
        self._texts = {code: evenly_spaced(lines, settings.lines) for code, lines in tuning.items()}
        self._decoding = decoding
        directions = list(permutations(tuning, 2))
        zero_shot = [pair for pair in directions if ENGLISH not in pair]
        count = min(len(zero_shot), settings.directions)
        self._zero_shot = random.Random(0).sample(zero_shot, count)
        self._supervised = [pair for pair in directions if ENGLISH in pair]

    def __call__(self, name: str, engine: Engine) -> dict[str, float]:
        """Return the engine's mean chrF++ on the zero-shot and on the supervised directions."""
        (means,) = spread(  # as one job, so that it runs where the models run
            engine,
            f"Validating {name}",
            lambda _: self._means(engine),
            [self._zero_shot + self._supervised],
            size=len,
            directions=lambda directions: directions,
        )
        return means

    def _means(self, engine: Engine) -> dict[str, float]:
        scorers = {code: Chrf(lines, code) for code, lines in self._texts.items()}

        def mean(directions: list[Direction]) -> float:
            jobs = [
                TranslationJob(self._texts[source], source, target) for source, target in directions
            ]
            results = zip(jobs, engine.translate(jobs, self._decoding), strict=True)
            return fmean(scorers[job.target].score(result.texts) for job, result in results)

        return {"zero_shot": mean(self._zero_shot), "supervised": mean(self._supervised)}
