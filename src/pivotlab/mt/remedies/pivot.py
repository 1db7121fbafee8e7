"""Pivot translation through English, which every other remedy is compared with."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from pivotlab.core.languages import ENGLISH
from pivotlab.core.varieties import without_region
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine, R, T
from pivotlab.engines.external.missing import Missing, missing_in_two_legs
from pivotlab.engines.jobs import Advance, Direction, Translation, TranslationCounts, TranslationJob


class Pivot(Engine):
    """Any other engine, used twice."""

    passes = 2

    def __init__(self, inner: Engine) -> None:
        self._inner, self.name, self.revision = inner, inner.name, inner.revision

    def knows(self, source: str, target: str) -> bool:
        return all(self._inner.serves(*leg) for leg in _legs(source, target))

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        super().require(directions := list(directions))
        self._inner.require((leg for pair in directions for leg in _legs(*pair)), sampling)

    def uses_saved(self, directions: Iterable[Direction]) -> bool:
        return self._inner.uses_saved(leg for pair in directions for leg in _legs(*pair))

    def missing(self, job: TranslationJob, decoding: Decoding) -> Missing:
        if len(_legs(*job.direction)) < 2:
            return self._inner.missing(job, decoding)
        return missing_in_two_legs(self._inner, replace(job, target=ENGLISH), job.target, decoding)

    def translate(
        self,
        jobs: Sequence[TranslationJob],
        decoding: Decoding,
        advance: Advance = lambda texts: None,
    ) -> list[Translation]:
        """Translate through English, translating each source into English only once."""
        self.require(job.direction for job in jobs)
        inward = {
            index: TranslationJob(tuple(job.texts), job.source, ENGLISH)
            for index, job in enumerate(jobs)
            if len(_legs(*job.direction)) == 2
        }
        needed = list(dict.fromkeys(inward.values()))
        english = dict(zip(needed, self._inner.translate(needed, decoding), strict=True))
        firsts = [english[inward[index]] if index in inward else None for index in range(len(jobs))]
        onward = [
            TranslationJob(first.texts, ENGLISH, job.target) if first else job
            for job, first in zip(jobs, firsts, strict=True)
        ]
        return list(map(_joined, jobs, firsts, self._inner.translate(onward, decoding, advance)))

    def fan_out(
        self, title: str, function: Callable[[T], R], items: Sequence[T], size: Callable[[T], float]
    ) -> list[R]:
        return self._inner.fan_out(title, function, items, size)

    def describe(self) -> dict[str, object]:
        return self._inner.describe()


def _legs(source: str, target: str) -> list[Direction]:
    is_direct = ENGLISH in map(without_region, (source, target))
    return [(source, target)] if is_direct else [(source, ENGLISH), (ENGLISH, target)]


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
