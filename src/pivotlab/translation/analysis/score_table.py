"""Reads a user's table of scores into the columns of directions.csv."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pivotlab.core.cells import column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.console import log
from pivotlab.translation.analysis.language_columns import language_codes
from pivotlab.translation.analysis.variation import KEYS
from pivotlab.translation.scoring.metrics.registry import METRICS, OFF_TARGET
from pivotlab.userfiles.tables import read_user_table

_ALIASES = {"chrf++": "chrf", "chrf2++": "chrf", "sacrebleu": "bleu", "sp_bleu": "spbleu"}


def _metric(name: str) -> str:
    return _ALIASES.get(column_key(name), column_key(name))


def read_scores(
    path: Path, metrics: Sequence[str], encoding: str
) -> tuple[pd.DataFrame, list[str]]:
    """Return the scores and their metrics: those requested, or else the built-in ones present."""
    rows = read_user_table(path, ["src", "tgt"], encoding)
    if not rows:
        raise PivotlabError(f"{path} has a header, but no rows")
    names = dict.fromkeys(name for row in rows for name in row.cells if name and name not in KEYS)
    columns = {_metric(name): name for name in names}
    if len(columns) < len(names):
        raise PivotlabError(f"Two columns of {path} name the same metric: {', '.join(names)}")
    chosen = list(dict.fromkeys(map(_metric, metrics)))
    if not chosen:
        chosen = [name for name in METRICS if name in columns]
    if not chosen or set(chosen) - (set(columns) - {OFF_TARGET}):
        raise PivotlabError(
            f"{path} has no scores in {', '.join(chosen or METRICS)}. "
            f"Choose with --metric from its columns: {', '.join(columns) or 'none'}"
        )

    found: dict[tuple[str, ...], list[float | None]] = {}
    read = [name for name in (*chosen, OFF_TARGET) if name in columns]
    spellings: dict[str, str] = {}
    unscored = []
    codes = language_codes(rows, "src", "tgt")
    for row in rows:
        typed = unicodedata.normalize("NFC", row["system"]) if "system" in row.cells else "system"
        system = spellings.setdefault(typed.casefold(), typed)
        source, target = codes[row["src"]], codes[row["tgt"]]
        key = (system, source, target)
        values = [row.number(columns[name]) for name in read]
        has_score = any(value is not None for value in values)
        for name, cell in zip(KEYS, key, strict=True):
            if not cell:
                raise row.error(f"the column {name} is empty")
        if source == target and has_score:
            raise row.error(f"the source and the target are both {source}")
        if key in found:
            raise row.error(
                f"{source}-{target} occurs twice; tell systems apart with a column `system`"
            )
        if source != target and not has_score:
            unscored.append(row.place)
        found[key] = values
    table = pd.DataFrame([(*key, *values) for key, values in found.items()], columns=[*KEYS, *read])
    table = table.astype(dict.fromkeys(read, float))
    chosen = [name for name in chosen if table[name].notna().any()]
    if not chosen:
        raise PivotlabError(f"The score columns of {path} are empty")
    if unscored:
        log.warning(
            "%s: rows without a score are left out. There are %d, the first at %s",
            path,
            len(unscored),
            unscored[0],
        )
    return table.dropna(subset=chosen, how="all"), chosen
