"""Whether Tan and Monz's findings carry over to NLLB, which is not an English-centric model."""

from collections.abc import Iterator

import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.published import REPRODUCTION, figure, reproduction_row
from pivotlab.translation.analysis.claims import translation_claims
from pivotlab.translation.analysis.factors import correlations
from pivotlab.translation.analysis.features import Background, samples
from pivotlab.translation.analysis.variation import long_form, variation, with_controls

_PARAMETERS = {"NLLB 3.3B": 3_300_000_000, "NLLB 54B": 54_500_000_000}
_DIFFERENCES = [
    "the published figure is mT-large's, and ours is computed from NLLB's published scores",
    "NLLB was trained on many pairs without English, so those directions are not zero-shot",
    "the test set is FLORES-200's devtest alone, with Serbian in Cyrillic",
    "the interval covers languages, and neither test lines nor training seeds",
]
_GROUPS = {"supervised": "English-centric", "zero_shot": "non-English"}
_FEATURES = {"en_to_tgt": "English into the target", "src_to_en": "the source into English"}


def carried_claims(directions: pd.DataFrame) -> pd.DataFrame:
    """Test the paper's claims on each model, in chrF++, for which there are controls."""
    scores = long_form(directions, ["chrf"])
    models = [system for system in scores.system.unique() if system not in CONTROLS]
    tables = []
    for model in models:
        up_to_it = {x: _PARAMETERS[x] for x in models if _PARAMETERS[x] <= _PARAMETERS[model]}
        tables.append(translation_claims(scores, Background(), "corrected", up_to_it))
    return pd.concat(tables)


def carried_figures(directions: pd.DataFrame) -> pd.DataFrame:
    """Set the paper's spreads and correlations beside each model's, both in raw spBLEU."""
    scores = with_controls(long_form(directions, ["spbleu"]))
    return pd.DataFrame([*_spreads(scores), *_correlations(scores)], columns=REPRODUCTION)


def _spreads(scores: pd.DataFrame) -> Iterator[dict[str, object]]:
    table = variation(scores)
    for row in table[table.group.isin(_GROUPS)].itertuples():
        published = figure(
            "variation", system="mT-large", metric="spbleu", group=row.group, statistic="cv"
        )
        method = f"{row.system}: coefficient of variation, {_GROUPS[row.group]} directions"
        yield _row("Table 1", method, published, (row.cv, row.cv_low, row.cv_high))


def _correlations(scores: pd.DataFrame) -> Iterator[dict[str, object]]:
    table = correlations(list(samples(scores, Background(), "corrected")))
    for row in table[table.feature.isin(_FEATURES)].itertuples():
        published = figure("correlations", feature=row.feature, statistic="pearson")
        method = f"{row.system}: Pearson's r with the score from {_FEATURES[row.feature]}"
        yield _row("Table 4", method, published, (row.pearson, row.pearson_low, row.pearson_high))


def _row(
    table: str, method: str, published: float, ours: tuple[float, float, float]
) -> dict[str, object]:
    task = "FLORES-200"
    return reproduction_row("Tan and Monz", table, task, method, published, ours, _DIFFERENCES)
