"""Reads a user's table of scores into the columns of directions.csv."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pivotlab.core.cells import column_key
from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import parse_tag
from pivotlab.runtime.console import log
from pivotlab.translation.analysis.language_columns import language_codes, split_direction
from pivotlab.translation.analysis.variation import KEYS
from pivotlab.translation.scoring.metrics.registry import METRICS, OFF_TARGET
from pivotlab.userfiles.formats import NoHeaderError, sheet_of
from pivotlab.userfiles.tables import Row, read_user_table

_ALIASES = {"chrf++": "chrf", "chrf2++": "chrf", "sacrebleu": "bleu", "sp_bleu": "spbleu"}


def metric_key(name: str) -> str:
    """Return the name that a metric has in the result tables."""
    return _ALIASES.get(column_key(name), column_key(name))


def read_scores(
    path: Path, metrics: Sequence[str], encoding: str
) -> tuple[pd.DataFrame, list[str], dict[str, str]]:
    """Return the scores, their metrics, and the scripts that the table names and its codes drop.

    The metrics are those requested, or else the built-in ones present.
    """
    rows = _read_rows(path, encoding)
    names = dict.fromkeys(name for row in rows for name in row.cells)
    columns, chosen = _choose_metrics(path, list(names), metrics)
    read = [name for name in (*chosen, OFF_TARGET) if name in columns]
    unnamed = None if "system" in names else _name_of_file(path)
    codes = language_codes(rows, "src", "tgt")

    found: dict[tuple[str, str, str, int | None], list[float | None]] = {}
    spellings: dict[str, str] = {}
    unscored = []
    for row in rows:
        typed = unicodedata.normalize("NFC", unnamed or row["system"])
        system = spellings.setdefault(typed.casefold(), typed)
        source, target = codes[row["src"]], codes[row["tgt"]]
        for name, cell in zip(KEYS, (system, source, target), strict=True):
            if not cell:
                raise row.error(f"the column {name} is empty")
        key = (system, source, target, _seed(row) if "seed" in names else None)
        values = [row.number(columns[name]) for name in read]
        has_score = any(value is not None for value in values)
        if source == target and has_score:
            raise row.error(f"the source and the target are both {source}")
        if key in found:
            raise row.error(
                f"{source}-{target} occurs twice; tell systems apart with a column `system`, "
                "and training runs with a column `seed`"
            )
        if source != target and not has_score:
            unscored.append(row.place)
        found[key] = values

    cells = [(*key, *values) for key, values in found.items()]
    table = pd.DataFrame(cells, columns=[*KEYS, "seed", *read])
    table = table.astype({"seed": "Int64"} | dict.fromkeys(read, "float"))
    if table.seed.isna().all():
        table = table.drop(columns="seed")
    empty = [name for name in chosen if table[name].isna().all()]
    if empty == chosen:
        raise PivotlabError(f"The score columns of {path} are empty")
    if empty and metrics:
        log.warning("%s has no scores in %s", path, ", ".join(empty))
    if unscored:
        log.warning(
            "%s: rows without a score are left out. There are %d, the first at %s",
            path,
            len(unscored),
            unscored[0],
        )
    chosen = [name for name in chosen if name not in empty]
    tags = [(code, parse_tag(spelling)) for spelling, code in codes.items()]
    scripts = {code: tag.script for code, tag in tags if tag and tag.script}
    return table.dropna(subset=chosen, how="all"), chosen, scripts


def _read_rows(path: Path, encoding: str) -> list[Row]:
    """Return rows that have `src` and `tgt`, from those columns or from one `direction`."""
    try:
        rows = read_user_table(path, ["src", "tgt"], encoding)
    except NoHeaderError as error:
        try:
            rows = read_user_table(path, ["direction"], encoding)
        except NoHeaderError:
            raise PivotlabError(f"{error}. One column `direction` would serve too") from None
        for row in rows:
            sides = split_direction(row["direction"])
            if sides is None:
                raise row.error(
                    f"the direction {row['direction']!r} is not two languages, as in de-fr"
                ) from None
            row.cells["src"], row.cells["tgt"] = sides
    if not rows:
        raise PivotlabError(f"{path} has a header, but no rows")
    return rows


def _choose_metrics(
    path: Path, names: list[str], requested: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """Return the column of each metric that the table may have, and the metrics to explain."""
    names = [name for name in names if name not in ("", *KEYS, "direction", "seed")]
    columns = {metric_key(name): name for name in names}
    if len(columns) < len(names):
        raise PivotlabError(f"Two columns of {path} name the same metric: {', '.join(names)}")
    chosen = list(dict.fromkeys(map(metric_key, requested)))
    if not chosen:
        chosen = [name for name in METRICS if name in columns]
    if not chosen or set(chosen) - (set(columns) - {OFF_TARGET}):
        raise PivotlabError(
            f"{path} has no scores in {', '.join(chosen or METRICS)}. "
            f"Choose with --metric from its columns: {', '.join(columns) or 'none'}"
        )
    return columns, chosen


def _name_of_file(path: Path) -> str:
    """Name a system after its table. It must not be taken for a control."""
    file, sheet = sheet_of(path)
    name = sheet or file.stem
    return f"{name} model" if name in CONTROLS else name


def _seed(row: Row) -> int | None:
    seed = row.number("seed")
    if seed is not None and not (seed.is_integer() and abs(seed) < 2**53):
        raise row.error(f"seed is {row['seed']!r}, which is not a whole number")
    return None if seed is None else int(seed)
