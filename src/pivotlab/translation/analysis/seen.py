"""Directions grouped by what a pretrained model saw (Tan and Monz, Table 2 and Figures 9 to 11)."""

from collections.abc import Collection, Mapping

import pandas as pd

from pivotlab.core.languages import ENGLISH
from pivotlab.translation.analysis.training import is_listed, is_non_english
from pivotlab.translation.analysis.variation import stacked, summary


def by_seen(
    scores: pd.DataFrame,
    seen_pairs: Mapping[str, Collection[tuple[str, str]]],
    unseen_languages: Mapping[str, Collection[str]],
) -> pd.DataFrame:
    """Summarise all systems on each named system's directions, split by what that one saw."""
    tables = [scores.iloc[:0].assign(according_to="", group="")]
    for system, pairs in seen_pairs.items():
        table = _shared(scores, system)
        seen = is_listed(table, pairs)
        groups = {"english_centric": ~is_non_english(table), "seen": seen, "unseen": ~seen}
        tables.append(stacked(table, groups).assign(according_to=system))
    for system, languages in unseen_languages.items():
        table = _shared(scores, system)
        new = table.src.isin(languages) | table.tgt.isin(languages)
        sides = {
            "en_to_x": table.src == ENGLISH,
            "x_to_en": table.tgt == ENGLISH,
            "zero_shot": is_non_english(table),
        }
        groups = {}
        for side, rows in sides.items():
            groups[f"{side}_seen"] = rows & ~new
            groups[f"{side}_unseen"] = rows & new
        tables.append(stacked(table, groups).assign(according_to=system))
    return summary(pd.concat(tables), ["according_to", "system", "metric", "group"])


def _shared(scores: pd.DataFrame, system: str) -> pd.DataFrame:
    """Keep all systems' scores in the directions that `system` has."""
    return scores.merge(scores[scores.system == system][["src", "tgt"]].drop_duplicates())
