"""Back-translation: the baseline itself generates synthetic sources for real target sentences.

Monolingual text in low-resource languages is translated into English, giving English-to-X pairs.
The English side of those pairs and of corpus pairs is then translated into the other languages,
giving pairs between non-English languages.
"""

import random
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice

from pivotlab.core.files import stream_parallel
from pivotlab.core.languages import ENGLISH
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.conventions import detokenise
from pivotlab.engines.spreading import spread
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.layout import sides
from pivotlab.translation.remedies.baseline import Baseline, Candidate, Pair
from pivotlab.translation.remedies.monolingual import monolingual
from pivotlab.translation.remedies.settings import BacktranslationSettings


def backtranslation(settings: BacktranslationSettings, baseline: Baseline) -> Iterator[Candidate]:
    tiers, rng = baseline.facts["tiers"], random.Random(baseline.train.data.seed)
    texts = monolingual(baseline, [x for x in tiers if tiers[x] in settings.weak], settings.lines)
    if lacking := [code for code, lines in texts.items() if settings.lines and not lines]:
        log.warning("No unseen text for %s: add some to inputs/monolingual", ", ".join(lacking))
    jobs = [TranslationJob(lines, code, ENGLISH) for code, lines in texts.items() if lines]
    from_english = [
        (ENGLISH, job.source, english, baseline.tokenise(text, job.source))
        for job, found in zip(jobs, _translate(baseline, jobs), strict=True)
        for english, text in zip(found, job.texts, strict=True)
    ]

    # Every target language gets the same number of pairs, spread evenly over the source languages.
    wanted: dict[str, list[Pair]] = {code: [] for code in tiers}
    for target in tiers:
        count = -(-settings.pairs // len(tiers))
        pool = _corpus_pairs(baseline, target, count, rng)
        pool += [pair for pair in from_english if pair[1] == target]
        sources = rng.sample([code for code in tiers if code != target], len(tiers) - 1)
        drawn = islice(cycle(rng.sample(pool, len(pool))), count)
        for source, pair in zip(cycle(sources), drawn):
            wanted[source].append(pair)
    jobs = [
        TranslationJob([pair[2] for pair in pairs], ENGLISH, code) for code, pairs in wanted.items()
    ]
    between = [
        (job.target, pair[1], text, pair[3])
        for job, found in zip(jobs, _translate(baseline, jobs), strict=True)
        for text, pair in zip(found, wanted[job.target], strict=True)
    ]

    pairs = [(x, y, baseline.tokenise(a, x), b) for x, y, a, b in from_english + between if a]
    extra = {"monolingual_lines": len(from_english), "synthetic_pairs": len(pairs)}
    return baseline.continued("backtranslation", settings, pairs, **extra)


def _corpus_pairs(baseline: Baseline, target: str, count: int, rng: random.Random) -> list[Pair]:
    """Sample up to `count` training pairs from English into `target`, detokenising the English."""
    size, convention = baseline.facts["pairs"][target], baseline.facts["convention"]
    chosen = set(rng.sample(range(size), min(size, count)))
    rows = enumerate(stream_parallel(*sides(baseline.data / "corpus" / "train", target)))
    return [
        (ENGLISH, target, detokenise(english, ENGLISH, convention), text)
        for line, (english, text) in rows
        if line in chosen
    ]


def _translate(baseline: Baseline, jobs: list[TranslationJob]) -> list[list[str]]:
    work = partial(_texts, baseline.engine, baseline.translate.decoding)
    return spread(
        baseline.engine,
        "Back-translating",
        work,
        jobs,
        size=lambda job: len(job.texts),
        directions=lambda job: [job.direction],
    )


def _texts(engine: Engine, decoding: Decoding, job: TranslationJob) -> list[str]:
    return engine.translate([job], decoding)[0].texts
