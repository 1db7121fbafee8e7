"""Build the English-centric corpus: clean each language and sample it to its resource tier."""

import math
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, stream_parallel, write_json, write_lines
from pivotlab.core.languages import ENGLISH, LANGUAGES, TIERS, Code, Tier
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.settings import Count, Ratio, Section, Whole, require_distinct
from pivotlab.engines.model.conventions import Convention, match_key, tokenise
from pivotlab.runtime.cache import cached
from pivotlab.runtime.console import log
from pivotlab.runtime.hardware import cores
from pivotlab.runtime.jobs import run_jobs
from pivotlab.translation.corpus.card import write_card
from pivotlab.translation.corpus.cleaning import REMOVALS, Cleaner, Pair
from pivotlab.translation.corpus.layout import CORPUS, read_testset, sides
from pivotlab.translation.corpus.ordering import Stream
from pivotlab.translation.corpus.sources import phrases, public
from pivotlab.translation.corpus.sources.massive import MassiveSettings, massive_sources
from pivotlab.translation.corpus.sources.opus import OpusSettings, opus_sources
from pivotlab.translation.corpus.sources.own_files import own_sources
from pivotlab.translation.corpus.sources.source import ParallelSource

_EC40_LICENCE = "Those of the OPUS corpora that it was drawn from"

# Each entry takes the corpus settings and the language codes, and returns their parallel sources.
SOURCES: dict[str, Callable[["CorpusSettings", list[str]], list[ParallelSource]]] = {
    "opus": lambda s, codes: opus_sources(s.opus, codes),
    "ec40": lambda s, codes: own_sources(Path(s.folder), codes, _EC40_LICENCE, tokenised=True),
    "files": lambda s, codes: own_sources(Path(s.folder), codes, s.licence),
    "cldr": lambda s, codes: [phrases.phrase_source(x, s.quota(x) * 7 // 5) for x in codes],
    "massive": lambda s, codes: massive_sources(s.massive, codes),
    "tatoeba": lambda _, codes: [source for x in codes for source in public.tatoeba(x)],
    "tico19": lambda _, codes: [source for x in codes for source in public.tico19(x)],
    "hornmt": lambda _, codes: [source for x in codes for source in public.hornmt(x)],
}


class CorpusSettings(Section):
    sources: tuple[str, ...]
    tiers: dict[Tier, Count]  # training pairs per language in each resource tier
    quotas: dict[Code, Count] = field(default_factory=dict)  # overrides `tiers` for a language
    length_ratio: Ratio | None = 1.5  # maximum ratio of a pair's token counts, longer to shorter
    valid_pairs: Count = 1997  # maximum number of validation pairs per language
    seed: Whole = 1
    opus: OpusSettings = field(default_factory=OpusSettings)
    massive: MassiveSettings = field(default_factory=MassiveSettings)
    folder: str = "inputs/corpus"  # where the sources `files` and `ec40` are read from
    licence: str = "Not stated"  # the licence of the source `files`, for the data card

    def __post_init__(self) -> None:
        require_distinct("sources", self.sources)
        if unknown := set(self.sources) - set(SOURCES):
            raise ValueError(f"unknown sources {sorted(unknown)}; known: {', '.join(SOURCES)}")
        if {"files", "ec40"} <= set(self.sources):
            raise ValueError("choose one of the sources `files` and `ec40`, which share one folder")
        if set(self.tiers) != set(TIERS):
            raise ValueError(f"tiers needs a size for each of {', '.join(TIERS)}")

    @property
    def convention(self) -> Convention:
        return "moses-split-marks" if "ec40" in self.sources else "moses"

    def quota(self, language: str) -> int:
        by_tier = {str(tier): size for tier, size in self.tiers.items()}
        return self.quotas.get(language, by_tier[LANGUAGES[language].tier])

    def tier_by_size(self, language: str, pairs: int) -> str:
        """Return the tier nearest to `pairs` on a log scale; a tie goes to the language's own."""
        distance = {t: abs(math.log(max(pairs, 1) / size)) for t, size in self.tiers.items()}
        return min(TIERS, key=lambda tier: (distance[tier], tier != LANGUAGES[language].tier))


@dataclass(frozen=True)
class _Sample:
    cleaner: Cleaner
    sources: list[ParallelSource]
    quota: int
    workers: int = 1

    def read(self) -> Stream:
        return ((n, *pair) for n, source in enumerate(self.sources) for pair in source.pairs)

    def draw(self) -> Path:
        def build(folder: Path) -> None:
            tally = self.cleaner.sample(self.read, self.quota, folder, self.workers)
            by_source = [tally.sources.get(n, Counter()) for n in range(len(self.sources))]
            write_json(folder / "counts.json", {"counts": tally.counts, "sources": by_source})

        return cached("corpora", __name__, replace(self, workers=1), build, resumes=True)


def build_corpus(settings: CorpusSettings, testsets: Path, out: Path) -> dict[str, pd.DataFrame]:
    """Write tokenised `train/` and `valid/` pairs and a data card.

    Return two tables: `corpus` counts the pairs each filter dropped, `sources` each source's pairs.
    """
    valid, test = read_testset(testsets, "valid"), read_testset(testsets, "test")
    languages = [code for code in test if code != ENGLISH]
    reserved = {code: {match_key(x) for x in test[code] + valid.get(code, [])} for code in test}
    found = [source for name in settings.sources for source in SOURCES[name](settings, languages)]
    if lacking := [x for x in languages if x not in {source.language for source in found}]:
        raise PivotlabError(f"No corpus source has text in {', '.join(lacking)}. {_ADVICE}")

    def request(language: str, quota: int, share: float = 1) -> _Sample:
        sources = [source for source in found if source.language == language]
        cleaner = Cleaner(
            language,
            settings.length_ratio,
            held_out=reserved[ENGLISH] | reserved[language],
            seed=settings.seed,
            convention=settings.convention,
            tokenised={n for n, source in enumerate(sources) if source.tokenised},
        )
        # Languages are cleaned in parallel. A large one gets cores in proportion to its quota.
        return _Sample(cleaner, sources, quota, min(math.ceil(share * cores()), quota // 20_000))

    for language in languages:
        if language in valid:
            both = list(zip(valid[ENGLISH], valid[language], strict=True))
            style = settings.convention
            pairs = [
                (tokenise(english, ENGLISH, style), tokenise(other, language, style))
                for english, other in evenly_spaced(both, settings.valid_pairs)
            ]
        else:
            pairs = _hold_out(request(language, 10 * settings.valid_pairs))
            reserved[ENGLISH] |= {match_key(english) for english, _ in pairs}
            reserved[language] |= {match_key(other) for _, other in pairs}
        for side, path in enumerate(sides(out / "valid", language)):
            write_lines(path, (pair[side] for pair in pairs))

    total = sum(map(settings.quota, languages))
    samples = [request(x, settings.quota(x), settings.quota(x) / total) for x in languages]
    folders = run_jobs("Cleaning", _Sample.draw, samples, lambda sample: sample.quota)
    tables = _collect(settings, samples, folders, out / "train")
    notes = dict.fromkeys(source.note for source in found if source.note)
    write_card(out / "README.md", tables["corpus"], tables["sources"], asdict(settings), notes)
    CORPUS.write(
        out,
        convention=settings.convention,
        pairs=tables["corpus"].set_index("language").pairs.to_dict(),
        tiers=tables["corpus"].set_index("language").tier_by_size.to_dict(),
        multiparallel=[code for code in languages if code in valid],
    )
    return tables


_ADVICE = "Add a source, or leave the language out of testsets.languages."


def _hold_out(sample: _Sample) -> list[Pair]:
    """Return a tenth of the sample, as validation pairs for a language with no validation set."""
    folder = sample.draw()
    spare = read_json(folder / "counts.json")["counts"]["pairs"] // 10
    return list(islice(stream_parallel(*sides(folder, sample.cleaner.language)), spare))


def _collect(
    settings: CorpusSettings, samples: list[_Sample], folders: list[Path], out: Path
) -> dict[str, pd.DataFrame]:
    rows: list[dict[str, Any]] = []
    sources = []
    out.mkdir()
    for sample, folder in zip(samples, folders, strict=True):
        language, tally = sample.cleaner.language, read_json(folder / "counts.json")
        counts = tally["counts"]
        worst = max((name for name in REMOVALS if name != "over_quota"), key=counts.get)
        cause = f"The filter `{worst}` removed most: {counts[worst]:,}"
        if not counts["pairs"]:
            raise PivotlabError(
                f"No training pair is left for {language} of the {counts['read']} read. "
                f"{cause}. {_ADVICE}"
            )
        if counts[worst] > counts["pairs"]:
            log.warning("Cleaning keeps only %d pairs in %s. %s", counts["pairs"], language, cause)
        for path in sides(folder, language):
            shutil.copyfile(path, out / path.name)
        rows.append(
            {"language": language, "tier": LANGUAGES[language].tier, **counts}
            | {"quota": sample.quota, "shortfall": sample.quota - counts["pairs"]}
            | {"tier_by_size": settings.tier_by_size(language, counts["pairs"])}
        )
        sources += [
            {"language": language, "source": source.name}
            | {name: gave.get(name, 0) for name in ("read", "pairs", "english_words", "words")}
            | {"licence": source.licence, "url": source.url, "sha256": source.sha256}
            for source, gave in zip(sample.sources, tally["sources"], strict=True)
        ]
    if short := [f"{r['language']} {r['pairs']}/{r['quota']}" for r in rows if r["shortfall"]]:
        log.warning("Fewer pairs than the quota (kept/quota): %s", ", ".join(short))
    return {"corpus": pd.DataFrame(rows), "sources": pd.DataFrame(sources)}
