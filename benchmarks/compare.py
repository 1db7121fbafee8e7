"""Run `pivotlab compare` beside the scripts that a user would write, and judge what each ships.

The scripts are compare_peer.py with MiniLM and with LaBSE. All are judged on fresh examples that
none of them saw, and `compare` is set against the script that does better on those. Each
contender's labels are kept in FOLDER, so that a stopped run goes on, and two runs can share the
work. Run it where MASSIVE can be found.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from compare_tasks import TASKS, Parts
from harness import record, result

from pivotlab import api
from pivotlab.classification.analysis.accuracy import Accuracies
from pivotlab.classification.learners.embeddings import Embedder
from pivotlab.core.digests import digest
from pivotlab.core.files import read_json
from pivotlab.core.manifests import MANIFEST
from pivotlab.core.tables import read_table, write_table

SCRIPTS = {
    "minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "labse": "sentence-transformers/LaBSE",
}
# What `compare` is given beside the training data, in each of its runs.
RUNS = {
    "test": ["test"],
    "unlabelled": ["test", "unlabelled"],
    "no_labels": [],
    "only_unlabelled": ["unlabelled"],
    "engine": ["test", "engine"],
}
_FITTED: dict[tuple[str, str], Any] = {}  # by script and training data
_PREDICTED: dict[str, dict[str, np.ndarray]] = {}  # by encoder


def remembering(embed: Callable[[list[str]], np.ndarray], known: dict[str, np.ndarray]) -> Callable:
    """Embed each text only once over all tasks and draws, which changes no vector."""

    def embed_once(texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, embed(new), strict=True))
        return np.stack([known[text] for text in texts])

    return embed_once


@cache
def script_embedder(name: str) -> Callable:
    import compare_peer

    return remembering(compare_peer.embedder(SCRIPTS[name]), {})


def run_script(name: str, parts: Parts) -> pd.DataFrame:
    import compare_peer

    embed = script_embedder(name)
    key = name, digest(parts["train"].to_csv())
    if key not in _FITTED:  # all of MASSIVE is the same in each draw
        _FITTED[key] = compare_peer.fit(embed, parts["train"])
    model = _FITTED[key]
    labels = model.predict(compare_peer.features(embed, parts["fresh"]))
    return pd.DataFrame({"prediction": labels, "kept": name})


def run_compare(name: str, parts: Parts, engine: str | None) -> pd.DataFrame:
    """Run `compare` without fine-tuning, and `predict` with what it saves."""
    given = {role: parts[role] for role in RUNS[name] if role in parts}
    if "unlabelled" in given:
        given["unlabelled"] = given["unlabelled"].drop(columns=["id", "label"])
    texts = [column for column in ("text", "second") if column in parts["train"]]
    engines = [engine] if engine and name == "engine" else []
    with tempfile.TemporaryDirectory() as out:
        api.compare(
            parts["train"],
            out=out,
            **given,
            quick=True,
            drop_unknown_labels=True,
            columns=api.Columns(texts),
            models=api.Models(engine=engines),
        )
        with patch.object(Embedder, "__call__", _embed_once):
            found = api.Predictor(out, engine=engines).predict(parts["fresh"].drop(columns="label"))
        manifest = read_json(Path(out, "model", MANIFEST))
    kept = [manifest["by_language"].get(row.language, manifest["method"]) for row in found]
    return pd.DataFrame({"prediction": [row.label for row in found], "kept": kept})


def _embed_once(
    embedder: Embedder, texts: Sequence[str], embed: Callable = Embedder.__call__
) -> np.ndarray:
    """Stand in for a saved probe's embedder, since the fresh texts are the same in every run."""
    known = _PREDICTED.setdefault(read_json(embedder._folder / MANIFEST)["encoder"], {})
    return remembering(partial(embed, embedder), known)(texts)


def run(folder: Path, task: str, draw: int, contenders: Sequence[str], engine: str | None) -> None:
    for name in contenders:
        path = folder / task / f"{name}.{draw}.csv"
        if path.exists():
            continue
        parts = TASKS[task](draw)
        found = run_script(name, parts) if name in SCRIPTS else run_compare(name, parts, engine)
        fresh = parts["fresh"][["id", "language", "label"]].reset_index(drop=True)
        write_table(path, fresh.join(found).assign(method=name, seed=draw))


def judge(folder: Path, task: str) -> None:
    """Report each run against the better script. Intervals cover the fresh examples and draws."""
    rows = pd.concat(map(read_table, sorted((folder / task).glob("*.csv"))))
    for name in [name for name in RUNS if name in set(rows.method)]:
        ours = rows[rows.method == name]
        both = rows[rows.method.isin([name, *SCRIPTS]) & rows.seed.isin(ours.seed)]
        scores = Accuracies(both, ["method", "language"])
        vectors = {method: vector for (method,), vector in scores.means("method").items()}
        scripts = {script: round(scores.value(vectors[script]), 1) for script in SCRIPTS}
        better = max(scripts, key=scripts.__getitem__)
        lead = scores.estimate(vectors[name] - vectors[better]).columns("lead")
        right = (both.label == both.prediction).groupby([both.seed, both.method]).mean().unstack()
        row = result(
            f"compare_{task}_{name}",
            "% right on fresh examples",
            scores.value(vectors[name]),
            scores.value(vectors[better]),
            f"{ours.seed.nunique()} draws of the data",
            **lead,
            by_draw=list((100 * (right[name] - right[better])).round(1)),
            scripts=scripts,
            kept=sorted(set(ours.kept)),
        )
        record(row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS)[:-1])
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[*SCRIPTS, *RUNS], help="and judge nothing")
    parser.add_argument("--engine", help="also run `compare` with this engine")
    options = parser.parse_args()
    usual = [name for name in [*SCRIPTS, *RUNS] if options.engine or name != "engine"]
    for task_name in options.tasks:
        for number in range(1, options.draws + 1):
            run(options.folder, task_name, number, options.only or usual, options.engine)
        if not options.only:
            judge(options.folder, task_name)
