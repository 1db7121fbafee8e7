"""Reads training sizes, tiers and vocabulary overlaps from pipeline tables or a user's files."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import field
from pathlib import Path

import pandas as pd

from pivotlab.core.cells import column_key, first_few
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.core.languages import ANY, TIERS, parse_tag
from pivotlab.core.settings import Count, Name, Section
from pivotlab.core.varieties import any_language
from pivotlab.runtime.console import log
from pivotlab.translation.analysis.features import Background, Labels, overlaps, sampled_sizes
from pivotlab.translation.analysis.language_columns import TOTAL, language_codes, split_direction
from pivotlab.userfiles.tables import Row, read_user_table

_PAPER_TIERS = dict(zip(TIERS, (5_000_000, 1_000_000, 100_000, 50_000), strict=True))


class AnalysisSettings(Section):
    labels: Labels = "paper"
    min_pairs: Count = 1  # languages with fewer training pairs stay out of the factor analysis
    min_piece_count: Count = 1  # occurrences for a subword to count in a language's vocabulary
    seen_pairs: dict[Name, str] = field(default_factory=dict)  # system: file of seen directions


def study_background(
    settings: AnalysisSettings,
    corpus: pd.DataFrame,
    pieces: pd.DataFrame,
    temperature: float,
    unseen_languages: Mapping[str, list[str]],
    trained: Collection[str],
) -> Background:
    """Describe the data of the `trained` models. Sizes and tiers count the pairs used."""
    corpus = corpus.set_index("language")
    return Background(
        sampled_sizes(corpus.pairs.to_dict(), temperature),
        corpus.tier_by_size.to_dict(),
        overlaps(pieces, settings.min_piece_count),
        list(corpus.index[corpus.pairs < settings.min_pairs]),
        {system: read_seen_pairs(Path(path)) for system, path in settings.seen_pairs.items()},
        unseen_languages,
        english_centric=trained,
    )


def read_seen_pairs(path: Path) -> set[tuple[str, str]]:
    """Read directions such as `de-fr` or `*-en`, between commas or white space as in fairseq."""
    pairs = set()
    for word in re.findall(r"[^\s,;\"']+", " ".join(read_lines(path))):
        sides = split_direction(word)
        if sides is None or not all(re.fullmatch(r"[\w-]+|\*", side) for side in sides):
            raise PivotlabError(f"{path} must list directions such as de-fr, but contains {word!r}")
        pairs.add((any_language(sides[0]), any_language(sides[1])))
    if not pairs:
        raise PivotlabError(f"{path} must list directions such as de-fr, but lists none")
    unknown = [name for name in sorted(set().union(*pairs) - {ANY}) if not parse_tag(name)]
    if unknown:
        log.warning(
            "%s has languages that pivotlab does not know: %s. Correct any typing error, or a "
            "trained direction will count as zero-shot",
            path,
            first_few(unknown, 10),
        )
    return pairs


def read_sizes(path: Path, temperature: float) -> tuple[dict[str, float], dict[str, str]]:
    """Return temperature-sampled sizes and tiers. A missing tier is the paper's nearest in size."""
    pairs, tiers = {}, {}
    rows = read_user_table(path, ["language", "pairs"])
    codes = language_codes(rows, "language")
    for row in rows:
        code, size = codes[row["language"]], _count(row, "pairs")
        if code == TOTAL:
            continue
        if not code or code in pairs:
            raise row.error(f"the language {row['language']!r} is empty or occurs twice")
        nearest = min(TIERS, key=lambda tier: abs(math.log(size / _PAPER_TIERS[tier])))
        pairs[code], tiers[code] = size, column_key(row["tier_by_size"] or row["tier"] or nearest)
        if tiers[code] not in TIERS:
            raise row.error(f"the tier {tiers[code]!r} is not one of {', '.join(TIERS)}")
    if not pairs:
        raise PivotlabError(f"{path} has no rows")
    return sampled_sizes(pairs, temperature), tiers


def _count(row: Row, column: str, least: int = 1) -> int:
    """Parse a whole number, taking a comma, point or space before three digits as grouping."""
    text = row[column]
    grouped = re.fullmatch(r"\d{1,3}([\s,.'_]\d{3})+", text)
    value = float(re.sub(r"\D", "", text)) if grouped else row.number(column)
    if value is None or value < least or not value.is_integer():
        wanted = "a whole number above 0" if least else "a whole number"
        raise row.error(f"{column} is {text!r}, which is not {wanted}")
    return int(value)


def read_overlaps(path: Path) -> dict[tuple[str, str], float]:
    found = {}
    rows = read_user_table(path, ["src", "tgt", "overlap"])
    codes = language_codes(rows, "src", "tgt")
    for row in rows:
        pair, value = (codes[row["src"]], codes[row["tgt"]]), row.number("overlap")
        if pair in found:
            raise row.error(f"{'-'.join(pair)} occurs twice")
        if value is not None:
            found[pair] = value
    return found


def read_pieces(path: Path, min_count: int) -> dict[tuple[str, str], float]:
    """Compute vocabulary overlaps from a table of each language's subwords, like pieces.csv.

    A subword's `count` must reach `min_count`. Without that column, each row counts once.
    """
    rows = read_user_table(path, ["language", "piece"])
    codes = language_codes(rows, "language")
    has_counts = any("count" in row.cells for row in rows)
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows:
        count = _count(row, "count", least=0) if has_counts else 1
        counts[codes[row["language"]], row["piece"]] += count
    if max(counts.values(), default=0) < min_count:
        raise PivotlabError(f"{path} has no piece with a count of at least {min_count:,}")
    pieces = [(*key, count) for key, count in counts.items()]
    return overlaps(pd.DataFrame(pieces, columns=["language", "piece", "count"]), min_count)
