"""Pivot translation through English, which every other remedy is compared with."""

from collections.abc import Sequence
from dataclasses import replace

from pivotlab.core.languages import ENGLISH
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine, Translation, TranslationJob
from pivotlab.engines.shards import Advance


class Pivot(Engine):
    passes = 2

    def serves(self, source: str, target: str) -> bool:
        legs = [leg for leg in ((source, ENGLISH), (ENGLISH, target)) if leg != (ENGLISH, ENGLISH)]
        return all(Engine.serves(self, *leg) for leg in legs)

    def translate(
        self,
        jobs: Sequence[TranslationJob],
        decoding: Decoding,
        advance: Advance = lambda texts: None,
    ) -> list[Translation]:
        """Translate through English, translating each source into English only once."""
        self.require((job.source, job.target) for job in jobs)
        inward = [TranslationJob(tuple(job.texts), job.source, ENGLISH) for job in jobs]
        needed = [job for job in dict.fromkeys(inward) if job.source != ENGLISH]
        english = dict(zip(needed, super().translate(needed, decoding), strict=True))
        outward = [
            TranslationJob(english[leg].texts if leg in english else job.texts, ENGLISH, job.target)
            for job, leg in zip(jobs, inward, strict=True)
            if job.target != ENGLISH
        ]
        onward = iter(super().translate(outward, decoding, advance))
        advance(sum(len(job.texts) for job in jobs if job.target == ENGLISH))
        return [
            english[leg] if job.target == ENGLISH else _joined(job, english.get(leg), next(onward))
            for job, leg in zip(jobs, inward, strict=True)
        ]


def _joined(job: TranslationJob, first: Translation | None, second: Translation) -> Translation:
    """Combine both legs. Counts describe the source, but `in_parts` and `cut` cover both legs."""
    if first is None:
        return second
    faults = {x: getattr(first.counts, x) + getattr(second.counts, x) for x in ("in_parts", "cut")}
    pairs = [pair for pair in zip(job.texts, second.texts, strict=True) if pair[0].strip()]
    return Translation(second.texts, replace(first.counts, **faults), pairs)
