"""Pivot translation through English, which every other remedy is compared with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pivotlab.core.languages import ENGLISH
from pivotlab.core.varieties import without_region
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Advance, Direction, Translation, TranslationCounts, TranslationJob


class Pivot(Engine):
    """Translates with another engine into English, and from there into the target."""

    passes = 2

    def __init__(self, inner: Engine) -> None:
        self._inner = inner
        self.name = inner.name
        self.revision = inner.revision

    def files(self) -> list[Path]:
        return self._inner.files()

    def knows(self, source: str, target: str) -> bool:
        return all(self._inner.serves(*leg) for leg in _legs(source, target))

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        directions = list(directions)
        super().require(directions)
        self._inner.require((leg for pair in directions for leg in _legs(*pair)), sampling)

    def engines_for(self, directions: Iterable[Direction]) -> list[Engine]:
        return self._inner.engines_for(leg for pair in directions for leg in _legs(*pair))

    def require_saved(
        self, job: TranslationJob, decoding: Decoding, then_into: str | None = None
    ) -> None:
        assert then_into is None, "a pivot is never one leg of a longer trip"
        if len(_legs(*job.direction)) == 2:
            self._inner.require_saved(_into_english(job), decoding, then_into=job.target)
            return
        for leg in _legs(*job.direction):
            self._inner.require_saved(TranslationJob(job.texts, *leg), decoding)

    def translate(
        self,
        jobs: Sequence[TranslationJob],
        decoding: Decoding,
        advance: Advance = lambda texts: None,
    ) -> list[Translation]:
        """Translate through English, translating each source into English only once."""
        self.require(job.direction for job in jobs)
        inward = list(dict.fromkeys(_into_english(job) for job in jobs if _is_foreign(job.source)))
        in_english = dict(zip(inward, self._inner.translate(inward, decoding), strict=True))
        first_legs = [in_english.get(_into_english(job)) for job in jobs]
        outward = [
            TranslationJob(first.texts if first else job.texts, ENGLISH, job.target)
            for job, first in zip(jobs, first_legs, strict=True)
            if _is_foreign(job.target)
        ]
        second_legs = iter(self._inner.translate(outward, decoding, advance))
        results = []
        for job, first in zip(jobs, first_legs, strict=True):
            if _is_foreign(job.target):
                results.append(_joined(job, first, next(second_legs)))
            else:
                results.append(first or Translation(list(job.texts)))
                advance(len(job.texts))
        return results

    def close(self) -> None:
        self._inner.close()

    def describe(self) -> dict[str, object]:
        return self._inner.describe()


def _into_english(job: TranslationJob) -> TranslationJob:
    """Return a job's first leg, in a form that can be a dictionary's key."""
    return TranslationJob(tuple(job.texts), job.source, ENGLISH)


def _is_foreign(language: str) -> bool:
    return without_region(language) != ENGLISH


def _legs(source: str, target: str) -> list[Direction]:
    legs = []
    if _is_foreign(source):
        legs.append((source, ENGLISH))
    if _is_foreign(target):
        legs.append((ENGLISH, target))
    return legs


def _joined(job: TranslationJob, first: Translation | None, second: Translation) -> Translation:
    """Combine both legs. Sentences and pieces are the source's, and faults cover both legs."""
    if first is None:
        return second
    counts = replace(second.counts, sentences=0, pieces=0, unknown_pieces=0)
    counts.add(first.counts)
    faults = defaultdict[int, TranslationCounts](TranslationCounts)
    for index, found in (*first.faults.items(), *second.faults.items()):
        faults[index].add(found)
    pairs = [pair for pair in zip(job.texts, second.texts, strict=True) if pair[0].strip()]
    return Translation(second.texts, counts, pairs, dict(faults))
