"""Build the English-centric corpus: clean each language and sample it to its resource tier."""

import math
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, stream_parallel, write_json, write_lines
from pivotlab.core.languages import ENGLISH, LANGUAGES, TIERS, Code, Tier
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.settings import Count, Ratio, Section, Whole, require_distinct
from pivotlab.core.varieties import is_unspaced
from pivotlab.engines.model.conventions import Convention, match_key, tokenise
from pivotlab.runtime.cache import cached
from pivotlab.runtime.console import log
from pivotlab.runtime.hardware import cores
from pivotlab.runtime.jobs import run_jobs
from pivotlab.translation.corpus.card import write_card
from pivotlab.translation.corpus.cleaning import REMOVALS, Cleaner, Pair
from pivotlab.translation.corpus.layout import CORPUS, read_testset, sides
from pivotlab.translation.corpus.ordering import Row
from pivotlab.translation.corpus.sources import phrases, public
from pivotlab.translation.corpus.sources.massive import MassiveSettings, massive_sources
from pivotlab.translation.corpus.sources.opus import OpusSettings, opus_sources
from pivotlab.translation.corpus.sources.own_files import own_sources
from pivotlab.translation.corpus.sources.source import ParallelSource

_EC40_LICENCE = "Those of the OPUS corpora that it was drawn from"
_ADVICE = "Add a source, or leave the language out of testsets.languages."
_PAIRS_PER_WORKER = 20_000  # a further process is not worth starting for fewer pairs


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
        unknown = set(self.sources) - set(SOURCES)
        if unknown:
            raise ValueError(f"unknown sources {sorted(unknown)}; known: {', '.join(SOURCES)}")
        if {"files", "ec40"} <= set(self.sources):
            raise ValueError("choose one of the sources `files` and `ec40`, which share one folder")
        if set(self.tiers) != set(TIERS):
            raise ValueError(f"tiers needs a size for each of {', '.join(TIERS)}")

    @property
    def convention(self) -> Convention:
        return "moses-split-marks" if "ec40" in self.sources else "moses"

    def quota(self, language: str) -> int:
        """Return the number of training pairs that a language should get."""
        by_tier = {str(tier): size for tier, size in self.tiers.items()}
        return self.quotas.get(language, by_tier[LANGUAGES[language].tier])

    def tier_by_size(self, language: str, pairs: int) -> str:
        """Return the tier nearest to `pairs` on a log scale; a tie goes to the language's own."""
        distance = {tier: abs(math.log(max(pairs, 1) / size)) for tier, size in self.tiers.items()}
        return min(TIERS, key=lambda tier: (distance[tier], tier != LANGUAGES[language].tier))


def _cldr_sources(settings: CorpusSettings, languages: list[str]) -> list[ParallelSource]:
    """Generate 40% more phrases than the quota, since cleaning drops some."""
    return [phrases.phrase_source(code, settings.quota(code) * 7 // 5) for code in languages]


# Each entry takes the corpus settings and the language codes, and returns their parallel sources.
SOURCES: dict[str, Callable[[CorpusSettings, list[str]], list[ParallelSource]]] = {
    "opus": lambda settings, codes: opus_sources(settings.opus, codes),
    "ec40": lambda settings, codes: own_sources(
        Path(settings.folder), codes, _EC40_LICENCE, tokenised=True
    ),
    "files": lambda settings, codes: own_sources(Path(settings.folder), codes, settings.licence),
    "cldr": _cldr_sources,
    "massive": lambda settings, codes: massive_sources(settings.massive, codes),
    "tatoeba": lambda _, codes: [source for code in codes for source in public.tatoeba(code)],
    "tico19": lambda _, codes: [source for code in codes for source in public.tico19(code)],
    "hornmt": lambda _, codes: [source for code in codes for source in public.hornmt(code)],
}


@dataclass(frozen=True)
class _Sample:
    """Which clean pairs to draw for one language. Its fields, but for `workers`, key the cache."""

    cleaner: Cleaner
    sources: list[ParallelSource]
    quota: int
    workers: int = 1

    def read(self) -> Iterator[Row]:
        for index, source in enumerate(self.sources):
            for english, other in source.pairs:
                yield index, english, other

    def draw(self) -> Path:
        """Return a folder in the work cache with the sample's two sides and `counts.json`."""

        def build(folder: Path) -> None:
            tally = self.cleaner.sample(self.read, self.quota, folder, self.workers)
            by_source = [tally.sources.get(index, Counter()) for index in range(len(self.sources))]
            write_json(folder / "counts.json", {"counts": tally.counts, "sources": by_source})

        return cached("corpora", __name__, replace(self, workers=1), build, resumes=True)


def build_corpus(settings: CorpusSettings, testsets: Path, out: Path) -> dict[str, pd.DataFrame]:
    """Write tokenised `train/` and `valid/` pairs and a data card.

    Return two tables: `corpus` counts the pairs each filter dropped, `sources` each source's pairs.
    """
    valid, test = read_testset(testsets, "valid"), read_testset(testsets, "test")
    languages = [code for code in test if code != ENGLISH]
    sources = _find_sources(settings, languages)
    held_out = {}  # by language, the sentences that no training pair may have
    for language, lines in test.items():
        held_out[language] = {match_key(line) for line in lines + valid.get(language, [])}

    def sample(language: str, quota: int, share_of_cores: float) -> _Sample:
        excluded = held_out[ENGLISH] | held_out[language]
        return _plan_sample(settings, language, sources, excluded, quota, share_of_cores)

    for language in languages:
        if language in valid:
            pairs = _validation_pairs(settings, language, valid)
        else:
            pairs = _tenth_of(sample(language, 10 * settings.valid_pairs, share_of_cores=1))
            held_out[ENGLISH] |= {match_key(english) for english, _ in pairs}
            held_out[language] |= {match_key(other) for _, other in pairs}
        english_file, other_file = sides(out / "valid", language)
        write_lines(english_file, (english for english, _ in pairs))
        write_lines(other_file, (other for _, other in pairs))

    # Languages are cleaned in parallel. A large one gets cores in proportion to its quota.
    quotas = {language: settings.quota(language) for language in languages}
    total = sum(quotas.values())
    samples = [sample(language, quota, quota / total) for language, quota in quotas.items()]
    folders = run_jobs("Cleaning", _Sample.draw, samples, size=lambda sample: sample.quota)
    corpus_table, sources_table = _count_tables(settings, samples, folders)
    (out / "train").mkdir()
    for language, folder in zip(languages, folders, strict=True):
        for path in sides(folder, language):
            shutil.copyfile(path, out / "train" / path.name)

    notes = dict.fromkeys(source.note for source in sources if source.note)
    write_card(
        out / "README.md", corpus_table, sources_table, settings.seed, settings.length_ratio, notes
    )
    by_language = corpus_table.set_index("language")
    CORPUS.write(
        out,
        convention=settings.convention,
        pairs=by_language.pairs.to_dict(),
        tiers=by_language.tier_by_size.to_dict(),
        multiparallel=[language for language in languages if language in valid],
    )
    return {"corpus": corpus_table, "sources": sources_table}


def _find_sources(settings: CorpusSettings, languages: list[str]) -> list[ParallelSource]:
    sources = []
    for name in settings.sources:
        sources += SOURCES[name](settings, languages)
    covered = {source.language for source in sources}
    lacking = [language for language in languages if language not in covered]
    if lacking:
        raise PivotlabError(f"No corpus source has text in {', '.join(lacking)}. {_ADVICE}")
    return sources


def _plan_sample(
    settings: CorpusSettings,
    language: str,
    all_sources: list[ParallelSource],
    held_out: Set[str],
    quota: int,
    share_of_cores: float,
) -> _Sample:
    sources = [source for source in all_sources if source.language == language]
    cleaner = Cleaner(
        language,
        settings.length_ratio,
        held_out=held_out,
        seed=settings.seed,
        convention=settings.convention,
        tokenised={index for index, source in enumerate(sources) if source.tokenised},
        is_unspaced=is_unspaced(language),
    )
    workers = min(math.ceil(share_of_cores * cores()), quota // _PAIRS_PER_WORKER)
    return _Sample(cleaner, sources, quota, workers)


def _validation_pairs(
    settings: CorpusSettings, language: str, valid: dict[str, list[str]]
) -> list[Pair]:
    """Pair a language's validation lines with the English ones, and tokenise them."""
    pairs = list(zip(valid[ENGLISH], valid[language], strict=True))
    convention = settings.convention
    return [
        (tokenise(english, ENGLISH, convention), tokenise(other, language, convention))
        for english, other in evenly_spaced(pairs, settings.valid_pairs)
    ]


def _tenth_of(sample: _Sample) -> list[Pair]:
    """Return a tenth of the sample, as validation pairs for a language with no validation set."""
    folder = sample.draw()
    count = read_json(folder / "counts.json")["counts"]["pairs"] // 10
    return list(islice(stream_parallel(*sides(folder, sample.cleaner.language)), count))


def _count_tables(
    settings: CorpusSettings, samples: list[_Sample], folders: list[Path]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table with a row for each language, and one with a row for each of their sources."""
    language_rows, source_rows, shortfalls = [], [], []
    for sample, folder in zip(samples, folders, strict=True):
        language = sample.cleaner.language
        tally = read_json(folder / "counts.json")
        _check_losses(language, tally["counts"])
        kept = tally["counts"]["pairs"]
        if kept < sample.quota:
            shortfalls.append(f"{language} {kept}/{sample.quota}")
        language_rows.append(
            {
                "language": language,
                "tier": LANGUAGES[language].tier,
                **tally["counts"],
                "quota": sample.quota,
                "shortfall": sample.quota - kept,
                "tier_by_size": settings.tier_by_size(language, kept),
            }
        )
        for source, counts in zip(sample.sources, tally["sources"], strict=True):
            source_rows.append(
                {
                    "language": language,
                    "source": source.name,
                    "read": counts.get("read", 0),
                    "pairs": counts.get("pairs", 0),
                    "english_words": counts.get("english_words", 0),
                    "words": counts.get("words", 0),
                    "licence": source.licence,
                    "url": source.url,
                    "sha256": source.sha256,
                }
            )
    if shortfalls:
        log.warning("Fewer pairs than the quota (kept/quota): %s", ", ".join(shortfalls))
    return pd.DataFrame(language_rows), pd.DataFrame(source_rows)


def _check_losses(language: str, counts: dict[str, int]) -> None:
    """Refuse a language with no pairs left, and warn if one filter removed more than are left."""
    filters = [name for name in REMOVALS if name != "over_quota"]
    strictest = max(filters, key=counts.__getitem__)
    cause = f"The filter `{strictest}` removed most: {counts[strictest]:,}"
    if not counts["pairs"]:
        raise PivotlabError(
            f"No training pair is left for {language} of the {counts['read']} read. "
            f"{cause}. {_ADVICE}"
        )
    if counts[strictest] > counts["pairs"]:
        log.warning("Cleaning keeps only %d pairs in %s. %s", counts["pairs"], language, cause)
