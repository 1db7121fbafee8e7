"""Score the folders of translations that pivotlab made, for every training seed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import pandas as pd

from pivotlab.core.seeds import Seed, stored_seeds
from pivotlab.core.tables import read_table
from pivotlab.engines.model.layout import TRANSLATIONS
from pivotlab.translation.scoring.directions import (
    KEYS,
    Measurements,
    ScoreSettings,
    measure,
    score_tables,
)
from pivotlab.translation.scoring.hypotheses import Key, find_hypotheses, parallel_sets

_DECODING_COLUMNS = ["in_parts", "cut", "unknown", "failed", "precision"]


def score_translations(
    settings: ScoreSettings,
    references: Mapping[str, Path],
    translations: Sequence[Path],
    detector: Path | None,
    baseline: str | None = None,
) -> dict[str, pd.DataFrame]:
    """Score folders of translations on a multi-parallel test set.

    Return the tables of `score_tables`. `signatures` gains each system's decoding settings, and
    `directions` its counts of lines that were split, cut or failed, and its `seed`. A system that
    pivotlab did not train has no seed.
    """
    folders = defaultdict[Seed, list[Path]](list)
    for folder in translations:
        manifest = TRANSLATIONS.read(folder)
        if manifest["systems"]:
            for seed, subfolder in stored_seeds(manifest).items():
                folders[seed].append(folder / subfolder)
    hypotheses = {seed: _hypotheses(own, references) for seed, own in folders.items()}
    translated = {key.direction for files in hypotheses.values() for key in files}
    directions = [direction for direction in permutations(references, 2) if direction in translated]
    paths = [path for files in hypotheses.values() for path in files.values()]
    sets = parallel_sets([references], directions, paths)

    runs: list[Measurements] = []
    details = []
    for seed, files in hypotheses.items():
        run = measure(settings, sets, files, detector, controls=not runs)
        runs.append(run)
        counts = pd.concat(_counts(folder, seed) for folder in folders[seed])
        details.append(pd.DataFrame(list(run.scores), columns=KEYS).merge(counts, how="left"))
    tables = score_tables(runs, sets, baseline)

    by_row = pd.concat(details, ignore_index=True).astype({"seed": "Int64"})
    tables["directions"] = tables["directions"].join(by_row[[*_DECODING_COLUMNS, "seed"]])
    first_folders = next(iter(folders.values()))
    decoding = pd.concat(_decoding(TRANSLATIONS.read(folder)) for folder in first_folders)
    tables["signatures"] = tables["signatures"].merge(decoding, how="left")
    return tables


def _hypotheses(folders: Sequence[Path], references: Mapping[str, Path]) -> dict[Key, Path]:
    """Find the files of the systems that the folders' manifests name, in that order."""
    hypotheses: dict[Key, Path] = {}
    for folder in folders:
        files = find_hypotheses(folder, references)
        for name in TRANSLATIONS.read(folder)["systems"]:
            hypotheses.update({key: path for key, path in files.items() if key.system == name})
    return hypotheses


def _decoding(manifest: Mapping[str, Any]) -> pd.DataFrame:
    """Return how each system in a folder translated."""
    rows = []
    for name, system in manifest["systems"].items():
        runtime = system.get("runtime", manifest["runtime"])
        rows.append(
            {
                "system": name,
                "checkpoint": system["checkpoint"],
                "beam": manifest["decoding"]["beam"],
                "backend": runtime.get("backend"),
                "precision": runtime.get("precision"),
            }
        )
    return pd.DataFrame(rows)


def _counts(folder: Path, seed: Seed) -> pd.DataFrame:
    """Return what `directions` says of each system and direction in a folder, besides scores."""
    manifest = TRANSLATIONS.read(folder)
    counts = read_table(folder / "counts.csv").merge(_decoding(manifest))
    counts["unknown"] = 100 * counts.unknown_pieces / counts.pieces
    seeds = {name: seed for name, system in manifest["systems"].items() if system.get("trained")}
    counts["seed"] = counts.system.map(seeds)
    return counts.reindex(columns=[*KEYS, *_DECODING_COLUMNS, "seed"])
