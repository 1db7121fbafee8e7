"""The data behind the page's interactive heat map."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pivotlab.core.varieties import language_name
from pivotlab.report.results import Results
from pivotlab.report.wording import label
from pivotlab.translation.scoring.metrics.registry import lower_is_better


def explorer(results: Results) -> dict[str, Any]:
    """Return the data from which templates/explorer.js draws the interactive heat map.

    The cells are numbered row by row, with sources as rows and targets as columns. A system has a
    list of all cells' scores for each metric. A name from the user is never a key.
    """
    table = results.with_remedies
    tiers = {code: tier for tier, codes in results.languages_by_tier.items() for code in codes}
    sources, targets = (
        pd.Index([code for code in tiers if code in present])
        for present in (set(table.src.unique()), set(table.tgt.unique()))
    )
    cells = sources.get_indexer(table.src) * len(targets) + targets.get_indexer(table.tgt)
    table = table.assign(cell=cells)
    metrics = list(dict.fromkeys([*results.metrics, *table.metric.unique()]))
    texts: dict[tuple[str, str, str], list[str]] = {}
    if "samples" in results:
        samples = results["samples"].fillna("")
        for row in samples.itertuples():
            texts.setdefault((row.system, row.src, row.tgt), []).append(row.text)

    systems = []
    for system, rows in table.groupby("system", sort=False):
        scores = [
            _by_cell(rows[rows.metric == name], len(sources) * len(targets)) for name in metrics
        ]
        outputs = {
            sources.get_loc(src) * len(targets) + targets.get_loc(tgt): lines
            for (name, src, tgt), lines in texts.items()
            if name == system and src in sources and tgt in targets
        }
        systems.append({"name": system, "scores": scores, "outputs": outputs})

    def language(code: str) -> dict[str, Any]:
        return {
            "code": code,
            "name": language_name(code),
            "tier": label(tiers[code]),
            "references": texts.get(("", "", code), []),
        }

    return {
        "sources": list(map(language, sources)),
        "targets": list(map(language, targets)),
        "metrics": [_metric(name, table.score[table.metric == name]) for name in metrics],
        "systems": systems,
    }


def _by_cell(rows: pd.DataFrame, count: int) -> list[float | None]:
    scores = np.full(count, np.nan)
    scores[rows.cell] = rows.score.round(4)
    return [None if math.isnan(score) else score for score in scores.tolist()]


def _metric(name: str, scores: pd.Series) -> dict[str, Any]:
    """Describe a metric. All systems share its scale, so that their maps can be compared."""
    low, high = (round(float(end), 4) for end in (scores.min(), scores.max()))
    worst, best = (high, low) if lower_is_better(name) else (low, high)
    return {
        "name": label(name),
        "lowerIsBetter": lower_is_better(name),
        "worst": worst,
        "best": best,
        "decimals": 2 if low >= -1 and high <= 1 else 1,  # as in the tables, unless it is small
    }
