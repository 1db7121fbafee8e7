"""Correlates English-centric scores with data size and script, if no direction is zero-shot."""

import numpy as np
import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.languages import ENGLISH
from pivotlab.translation.analysis.factors import correlations
from pivotlab.translation.analysis.features import Background, Labels, Sample
from pivotlab.translation.analysis.variation import beside
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET

_FEATURES = ["log_size", "other_way", "overlap", "germanic", "latin_script"]
_FEWEST = 5  # languages, to fit a line through their sizes


def english_centric(
    scores: pd.DataFrame, background: Background, labels: Labels
) -> dict[str, pd.DataFrame]:
    """Return each language's score beside what its data size predicts, and the correlations."""
    languages, found = [], []
    real = scores[(scores.metric != OFF_TARGET) & ~scores.system.isin(CONTROLS)]
    for (system, metric), rows in real.groupby(["system", "metric"], sort=False):
        from_english = rows[rows.src == ENGLISH].assign(language=lambda table: table.tgt)
        into_english = rows[rows.tgt == ENGLISH].assign(language=lambda table: table.src)
        for group, side, other_way in (
            ("en_to_x", from_english, into_english),
            ("x_to_en", into_english, from_english),
        ):
            table = beside(side, "other_way", other_way, ["language"])
            table = _with_features(table, background, labels)
            languages.append(table.assign(group=group, expected=_expected(table)))
            usable = [
                name for name in _FEATURES if table[name].nunique() > 1 and table[name].count() > 2
            ]
            sample = Sample({"system": system, "metric": metric}, table, usable, {})
            correlated = correlations([sample])
            correlated.insert(correlated.columns.get_loc("verdict"), "group", group)
            found.append(correlated)
    columns = ["system", "metric", "group", "language", "score", "expected"]
    filled = [table for table in found if len(table)]
    return {
        "english_centric": pd.concat(languages)[columns],
        "english_correlations": pd.concat(filled or found),
    }


def _with_features(table: pd.DataFrame, background: Background, labels: Labels) -> pd.DataFrame:
    traits = [background.traits(code, labels) for code in table.language]
    pairs = zip(table.src, table.tgt, strict=True)
    return table.assign(
        log_size=np.log10(table.language.map(background.sizes).astype(float)),
        overlap=[background.overlaps.get(pair, np.nan) for pair in pairs],
        germanic=[_is_one_of(family, "germanic") for family, _ in traits],
        latin_script=[_is_one_of(script, "latn", "latin") for _, script in traits],
    )


def _is_one_of(trait: str, *names: str) -> float:
    """Return 1 if a family or script has one of the names, 0 if not, and NaN if it is unknown."""
    return float(trait.casefold() in names) if trait else np.nan


def _expected(table: pd.DataFrame) -> pd.Series:
    """Predict each score from a straight line through the logarithms of the data sizes."""
    known = table.dropna(subset="log_size")
    if len(known) < _FEWEST or known.log_size.nunique() < 2:
        return table.score * np.nan
    slope, intercept = np.polyfit(known.log_size, known.score, 1)
    return intercept + slope * table.log_size
