"""Back-translation: the baseline itself generates synthetic sources for real target sentences.

Monolingual text in low-resource languages is translated into English, giving English-to-X pairs.
The English side of those pairs and of corpus pairs is then translated into the other languages,
giving pairs between non-English languages.
"""

import math
import random
from collections.abc import Iterator
from itertools import cycle, islice

from pivotlab.core.files import stream_parallel
from pivotlab.core.languages import ENGLISH
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.conventions import detokenise
from pivotlab.engines.spreading import spread
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.layout import sides
from pivotlab.translation.remedies.baseline import Baseline, Candidate, Pair, TrainingCost
from pivotlab.translation.remedies.monolingual import monolingual
from pivotlab.translation.remedies.settings import BacktranslationSettings


def backtranslation(settings: BacktranslationSettings, baseline: Baseline) -> Iterator[Candidate]:
    """Yield the baseline trained further on synthetic pairs, once for each number of steps."""
    from_english = _pairs_from_english(settings, baseline)
    between_others = _pairs_between_others(settings, baseline, from_english)
    pairs = [
        pair._replace(source_text=baseline.tokenise(pair.source_text, pair.source))
        for pair in from_english + between_others
        if pair.source_text
    ]
    cost = TrainingCost(monolingual_lines=len(from_english), synthetic_pairs=len(pairs))
    return baseline.continued("backtranslation", settings, pairs, cost)


def _pairs_from_english(settings: BacktranslationSettings, baseline: Baseline) -> list[Pair]:
    """Pair monolingual text, tokenised, with its translation into English as the source."""
    tiers = baseline.corpus_facts["tiers"]
    weak = [code for code, tier in tiers.items() if tier in settings.weak]
    texts = monolingual(baseline, weak, settings.lines)
    lacking = [code for code, lines in texts.items() if not lines]
    if lacking and settings.lines:
        log.warning("No unseen text for %s: add some to inputs/monolingual", ", ".join(lacking))
    jobs = [TranslationJob(lines, code, ENGLISH) for code, lines in texts.items() if lines]
    pairs = []
    for job, translations in zip(jobs, _translate(baseline, jobs), strict=True):
        for english, text in zip(translations, job.texts, strict=True):
            pairs.append(Pair(ENGLISH, job.source, english, baseline.tokenise(text, job.source)))
    return pairs


def _pairs_between_others(
    settings: BacktranslationSettings, baseline: Baseline, from_english: list[Pair]
) -> list[Pair]:
    """Replace the English side of corpus pairs and of `from_english` by its translations.

    Every target language gets the same number of pairs, spread evenly over the source languages.
    """
    languages = list(baseline.corpus_facts["tiers"])
    rng = random.Random(baseline.train.data.seed)
    per_target = math.ceil(settings.pairs / len(languages))
    by_new_source: dict[str, list[Pair]] = {code: [] for code in languages}
    for target in languages:
        pool = _corpus_pairs(baseline, target, per_target, rng)
        pool += [pair for pair in from_english if pair.target == target]
        others = [code for code in languages if code != target]
        sources = rng.sample(others, len(others))
        drawn = islice(cycle(rng.sample(pool, len(pool))), per_target)
        for source, pair in zip(cycle(sources), drawn):
            by_new_source[source].append(pair)
    jobs = [
        TranslationJob([pair.source_text for pair in pairs], ENGLISH, source)
        for source, pairs in by_new_source.items()
    ]
    found = []
    for job, translations in zip(jobs, _translate(baseline, jobs), strict=True):
        for translation, pair in zip(translations, by_new_source[job.target], strict=True):
            found.append(pair._replace(source=job.target, source_text=translation))
    return found


def _corpus_pairs(baseline: Baseline, target: str, count: int, rng: random.Random) -> list[Pair]:
    """Sample up to `count` training pairs from English into `target`, detokenising the English."""
    size = baseline.corpus_facts["pairs"][target]
    convention = baseline.corpus_facts["convention"]
    chosen = set(rng.sample(range(size), min(size, count)))
    rows = stream_parallel(*sides(baseline.data / "corpus" / "train", target))
    return [
        Pair(ENGLISH, target, detokenise(english, ENGLISH, convention), text)
        for line, (english, text) in enumerate(rows)
        if line in chosen
    ]


def _translate(baseline: Baseline, jobs: list[TranslationJob]) -> list[list[str]]:
    engine, decoding = baseline.engine, baseline.translate.decoding
    return spread(
        engine,
        "Back-translating",
        lambda job: engine.translate([job], decoding)[0].texts,
        jobs,
        size=lambda job: len(job.texts),
        directions=lambda job: [job.direction],
    )
