"""Reads training sizes, tiers and vocabulary overlaps from pipeline tables or a user's files."""

import math
import re
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

import pandas as pd

from pivotlab.core.cells import column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.core.languages import TIERS
from pivotlab.core.settings import Count, Name, Section
from pivotlab.core.varieties import any_language
from pivotlab.translation.analysis.features import Background, Labels, overlaps, sampled_sizes
from pivotlab.translation.analysis.language_columns import TOTAL, language_codes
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
) -> Background:
    """Describe the pipeline's training data. Sizes and tiers count the pairs used, not quotas."""
    corpus = corpus.set_index("language")
    return Background(
        sampled_sizes(corpus.pairs.to_dict(), temperature),
        corpus.tier_by_size.to_dict(),
        overlaps(pieces, settings.min_piece_count),
        list(corpus.index[corpus.pairs < settings.min_pairs]),
        {system: read_seen_pairs(Path(path)) for system, path in settings.seen_pairs.items()},
        unseen_languages,
    )


def read_seen_pairs(path: Path) -> set[tuple[str, str]]:
    """Read directions such as `de-fr`, separated by commas or white space as in fairseq."""
    words = re.findall(r"[^\s,;\"']+", " ".join(read_lines(path)))
    wrong = [word for word in words if not re.fullmatch(r"\w+-\w+", word)]
    if wrong or not words:
        example = f", but contains {wrong[0]!r}" if wrong else ", but lists none"
        raise PivotlabError(f"{path} must list directions such as de-fr{example}")
    return {(any_language(a), any_language(b)) for a, b in (word.split("-") for word in words)}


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


def _count(row: Row, column: str) -> int:
    """Parse a positive integer, taking a comma, point or space before three digits as grouping."""
    text = row[column]
    grouped = re.fullmatch(r"\d{1,3}([\s,.'_]\d{3})+", text)
    value = float(re.sub(r"\D", "", text)) if grouped else row.number(column)
    if not value or value < 0 or not value.is_integer():
        raise row.error(f"{column} is {text!r}, which is not a whole number above 0")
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


def read_pieces(path: Path) -> dict[tuple[str, str], float]:
    """Compute vocabulary overlaps from a table of each language's subwords, like pieces.csv."""
    rows = read_user_table(path, ["language", "piece"])
    codes = language_codes(rows, "language")
    pieces = [(codes[row["language"]], row["piece"], 1) for row in rows]
    return overlaps(pd.DataFrame(pieces, columns=["language", "piece", "count"]), 1)
