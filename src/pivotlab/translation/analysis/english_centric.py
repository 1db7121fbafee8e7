"""What goes with the scores into and out of English, for a table that has no other directions."""

import numpy as np
import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.languages import ENGLISH
from pivotlab.translation.analysis.factors import correlations
from pivotlab.translation.analysis.features import Background, Labels, Sample, family_and_script
from pivotlab.translation.analysis.variation import beside
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET

FEATURES = ["log_size", "other_way", "overlap", "germanic", "latin_script"]
_FEWEST = 5  # languages, to fit a line through their sizes


def english_centric(
    scores: pd.DataFrame, background: Background, labels: Labels
) -> dict[str, pd.DataFrame]:
    """Return each language's score beside what its data size predicts, and the correlations."""
    languages, found = [], []
    real = scores[(scores.metric != OFF_TARGET) & ~scores.system.isin(CONTROLS)]
    for (system, metric), rows in real.groupby(["system", "metric"], sort=False):
        sides = {
            "en_to_x": rows[rows.src == ENGLISH].assign(language=lambda x: x.tgt),
            "x_to_en": rows[rows.tgt == ENGLISH].assign(language=lambda x: x.src),
        }
        for (group, own), other in zip(sides.items(), reversed(sides.values()), strict=True):
            table = _with_features(
                beside(own, "other_way", other, ["language"]), background, labels
            )
            languages.append(table.assign(group=group, expected=_expected(table)))
            usable = [x for x in FEATURES if table[x].nunique() > 1 and table[x].count() > 2]
            sample = Sample({"system": system, "metric": metric}, table, usable, {})
            found.append(correlations([sample]).assign(group=group))
    columns = ["system", "metric", "group", "language", "score", "expected"]
    return {
        "english_centric": pd.concat(languages)[columns],
        "english_correlations": pd.concat([x for x in found if len(x)] or found),
    }


def _with_features(table: pd.DataFrame, background: Background, labels: Labels) -> pd.DataFrame:
    def has(trait: int, *values: str) -> list[float]:
        found = (family_and_script(code, labels)[trait].casefold() for code in table.language)
        return [float(value in values) if value else np.nan for value in found]

    pairs = zip(table.src, table.tgt, strict=True)
    return table.assign(
        log_size=np.log10(table.language.map(background.sizes).astype(float)),
        overlap=[background.overlaps.get(pair, np.nan) for pair in pairs],
        germanic=has(0, "germanic"),
        latin_script=has(1, "latn", "latin"),
    )


def _expected(table: pd.DataFrame) -> pd.Series:
    """Predict each score from a straight line through the logarithms of the data sizes."""
    known = table.dropna(subset="log_size")
    if len(known) < _FEWEST or known.log_size.nunique() < 2:
        return table.score * np.nan
    slope, intercept = np.polyfit(known.log_size, known.score, 1)
    return intercept + slope * table.log_size
