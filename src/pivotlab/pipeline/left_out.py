"""The figures of metrics.json with each unit of chance left out, for paired tests between runs.

The table is small enough for git, unlike the translations and predictions that it comes from.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.accuracy import KEYS, Accuracies, distinct_methods
from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.classification.analysis.gap import by_source
from pivotlab.core.controls import CONTROLS
from pivotlab.core.digests import digest
from pivotlab.core.intervals import SEEDS, Array
from pivotlab.core.seeds import stored_seeds
from pivotlab.engines.model.layout import TRANSLATIONS
from pivotlab.pipeline.changes import EXAMPLES, LANGUAGES, LEFT_OUT, LINES, SCOPE
from pivotlab.translation.analysis.resamples import Resamples
from pivotlab.translation.analysis.variation import is_zero_shot
from pivotlab.translation.shared_directions import on_shared_directions

_BLOCKS = 20  # of consecutive examples

Row = tuple[str, float, str, str, str]


def left_out_table(
    scores: pd.DataFrame | None,
    lines: str,
    tasks: Iterable[pd.DataFrame],
    settings: AccuracySettings,
    weights: Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Return a row for each figure and source of chance. `lines` identifies the test lines.

    `weights` identifies each translation system's trained models, as `trained_weights` does.
    Two runs' rows can be paired if their `units` are the same. A figure's last row is that of its
    lines or, in classification, of its seeds.
    """
    rows = list(_translation(scores, lines, weights or {})) if scores is not None else []
    for predictions in tasks:
        rows += _classification(predictions, settings)
    return pd.DataFrame(rows, columns=LEFT_OUT)


def trained_weights(translations: Iterable[Path]) -> dict[str, list[str]]:
    """Return the revision of each system's model for each seed, from folders of translations."""
    revisions = defaultdict(list)
    for folder in translations:
        for subfolder in stored_seeds(TRANSLATIONS.read(folder)).values():
            for name, system in TRANSLATIONS.read(folder / subfolder)["systems"].items():
                revisions[name].append(system["revision"])
    return revisions


def _row(key: str, value: float, source: str, units: object, left_out: Array) -> Row:
    name = "" if units is None else f"#{digest(units)[:7]}"
    return key, value, source, name, " ".join(f"{figure:z.4f}" for figure in left_out)


def _translation(scores: pd.DataFrame, lines: str, weights: Mapping[str, object]) -> Iterator[Row]:
    table = scores[~scores.system.isin(CONTROLS)]
    table = table.assign(group=np.where(is_zero_shot(table), "zero_shot", "supervised"))
    table = on_shared_directions(table, ["group", "metric"])
    for key, rows in table.groupby(["system", "group", "metric"], sort=False):
        resamples, name = Resamples(rows), ".".join(["translation", *key])
        means = resamples.mean(resamples["score"])
        value = means[0]
        by_language, by_block, by_seed = resamples.split(means)
        directions = sorted(zip(rows.src, rows.tgt, strict=True))
        yield _row(name, value, SCOPE, directions, np.empty(0))
        yield _row(name, value, LANGUAGES, resamples.languages, by_language)
        # Seeds are paired only if the runs have the same models, and so differ only in decoding.
        yield _row(name, value, SEEDS, weights.get(str(key[0])), by_seed)
        yield _row(name, value, LINES, lines, by_block)


def _classification(predictions: pd.DataFrame, settings: AccuracySettings) -> Iterator[Row]:
    task, of_gap = predictions.task.iloc[0], predictions.role.str.startswith("gap")
    methods = settings.counted(
        distinct_methods(predictions[~of_gap & (predictions.role != "compared")])
    )
    if len(methods):
        accuracies = Accuracies(methods, KEYS)
        for (method,), vector in accuracies.means("method").items():
            languages = set(methods.language[methods.method == method])
            yield from _rows(f"accuracy.{task}.{method}", languages, accuracies, vector)
    if of_gap.any():
        accuracies, vectors = by_source(predictions[of_gap])
        for source in next(iter(vectors.values())):
            vector = np.mean([own[source] for own in vectors.values()], axis=0)
            yield from _rows(f"gap.{task}.{source}", set(vectors), accuracies, vector)


def _rows(key: str, languages: set[str], accuracies: Accuracies, vector: Array) -> Iterator[Row]:
    """Pool the examples into blocks. Seeds are never paired, as two runs share nothing by them."""
    value, count = accuracies.value(vector), len(accuracies.ids)
    _, by_example, by_seed = np.split(vector, [count, 2 * count])
    blocks = np.array_split(by_example[np.argsort(accuracies.ids)] - value, min(_BLOCKS, count))
    by_block = [value + block.sum() * (count - 1) / max(1, count - len(block)) for block in blocks]
    yield _row(key, value, SCOPE, languages, np.empty(0))
    yield _row(key, value, EXAMPLES, sorted(accuracies.ids), np.array(by_block))
    yield _row(key, value, SEEDS, None, by_seed)
