"""Builds metrics.json, which has the headline numbers for `dvc metrics diff`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pivotlab.classification.analysis.choice import ALL
from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.report.results import Results


def _headline(results: Results) -> Iterator[tuple[str, float]]:
    """Yield the first system's chrF++ and off-target rate, and each task's best accuracy."""
    if "variation" in results:
        own = results.widest_means(results["variation"].system.iloc[0])
        for row in own[own.group.isin(["supervised", "zero_shot"])].itertuples():
            if row.metric == "chrf" or (row.group, row.metric) == ("zero_shot", "off_target"):
                yield f"{row.group}_{row.metric}", row.mean
    remedies = results.rows("remedies", metric="chrf")
    if len(remedies):
        yield "zero_shot_chrf_with_best_remedy", remedies.zero_shot.max()
    if "methods" in results:
        own = results["methods"][~results["methods"].method.str.endswith("-official")]
        for task, accuracy in own.groupby("task").accuracy.max().items():
            yield f"best_accuracy_{task}", accuracy


def summarise(results: Results, kept: str | None) -> dict[str, Any]:
    """Return the headline numbers. Keys omit checkpoints, so that encoders can be compared."""
    metrics: dict[str, Any] = {}

    def put(value: float | str, *path: str) -> None:
        if pd.isna(value):
            return
        branch = metrics
        for key in path[:-1]:
            branch = branch.setdefault(key, {})
        branch[path[-1]] = value if isinstance(value, str) else float(f"{value:z.2f}")

    for name, value in _headline(results):
        put(value, "_headline", name)  # the underscore makes DVC list these first
    for row in results.rows("variation").itertuples():
        if row.group in ("supervised", "zero_shot"):
            put(row.mean, "translation", row.system, row.group, row.metric)
    for row in results.rows("remedies").itertuples():
        if row.system != row.baseline:
            for name in ("zero_shot", "gap_closed", "supervised_change"):
                put(getattr(row, name), "remedies", row.system, name, row.metric)
            put(row.off_target, "remedies", row.system, "zero_shot", "off_target")
    for row in results.rows("methods").itertuples():
        if row.role != "compared":
            put(row.accuracy, "accuracy", row.task, row.method)
        if row.role in ("english", "multilingual"):
            put(row.encoder, "encoder", "translate-test" if row.role == "english" else "zero-shot")
    if kept:
        put(kept, "kept")
        for row in results.rows("choice").itertuples():
            if row.language == ALL:
                put(row.accuracy, "accuracy_as_kept")
                put(row.macro_f1, "macro_f1_as_kept")
            else:
                put(row.method, "kept_by_language", row.language)
        for row in results.rows("ranking", language=ALL).itertuples():
            put(row.macro_f1, "macro_f1", row.method)
            put(row.seconds_per_1000, "seconds_per_1000", row.method)
        for row in results.rows("source_accuracy").itertuples():
            put(row.accuracy, "source_accuracy", row.method)
        for row in results.rows("agreement", language=ALL).itertuples():
            put(row.agreement, "agreement_with_kept", row.method)
    if "gap" in results:
        means = results["gap"].groupby("task", sort=False)[[*SOURCES, "total"]].mean()
        for (task, source), points in means.stack().items():
            put(points, "gap", task, source)
    return metrics
