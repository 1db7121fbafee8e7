"""Ensembles: the mean probabilities of several classifiers, or of several translations."""

import json
from collections.abc import Iterable, Mapping

import pandas as pd

from pivotlab.classify.strategies.registry import MONOLINGUAL, MULTILINGUAL, STRATEGIES, members
from pivotlab.core.probabilities import mean

_EXAMPLE = ["task", "language", "seed", "id", "label"]


def answer(chances: Mapping[str, float]) -> tuple[str, str]:
    """Return the most probable label, and the rounded probabilities as JSON."""
    rounded = json.dumps({label: round(chance, 6) for label, chance in chances.items()})
    return max(chances, key=chances.__getitem__), rounded


def with_ensembles(predictions: pd.DataFrame, methods: Iterable[str]) -> pd.DataFrame:
    """Add the rows of the ensembles among `methods`, and drop rows that only they needed.

    Members are paired seed by seed. Source text has no translations, and so fewer members.
    """
    main = predictions[predictions.role.isin([MULTILINGUAL, MONOLINGUAL])]
    tables, hidden = [], set()
    for name in (method for method in methods if STRATEGIES[method].members):
        parts = [main[main.method == member.name] for member in members(name)]
        hidden |= {member.name for member in members(name) if member.name != member.method}
        encoders = " + ".join(dict.fromkeys(part.encoder.iloc[0] for part in parts))
        groups = pd.concat(parts).groupby(_EXAMPLE, sort=False)
        rows = groups.agg(votes=("probabilities", list), precision=("precision", "last"))
        found = [answer(mean(list(map(json.loads, x)))) for x in rows.pop("votes")]
        rows[["prediction", "probabilities"]] = found
        tables.append(rows.reset_index().assign(encoder=encoders, method=name, role="ensemble"))
    return pd.concat([predictions[~predictions.method.isin(hidden)], *tables], ignore_index=True)
