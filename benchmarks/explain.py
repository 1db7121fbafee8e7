"""Measure `explain` from process start to page, on NLLB's scores in 40,602 directions.

    python benchmarks/explain.py FLORES-devtest-202-3B.tsv

The table is in the folder `scores` of github.com/naver/nllb-pruning. The peer is the release that
computes the jackknife by weighting every direction in every resample. To show growth, the table is
also cut to half its languages, and doubled with a renamed copy of each.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, empty_cache, record_median, released_source, result

from pivotlab.core.languages import ENGLISH, LANGUAGES, language_code
from pivotlab.core.tables import read_table

RELEASE = "418328a"
TABLES = ["variation", "languages", "correlations", "regressions", "coefficients", "groups"]


def explain(*arguments: object, source: Path | None = None) -> tuple[float, float]:
    """Run the command in a new process. Return its CPU-seconds and its peak memory in MB."""
    program = [sys.executable, "-c", "from pivotlab.cli.main import app; app()", "explain"]
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    process = subprocess.Popen(
        [*program, *map(str, arguments)], env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("pivotlab explain failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def halved(scores: pd.DataFrame) -> pd.DataFrame:
    kept = [ENGLISH, *sorted(set(scores.src))[::2]]
    return scores[scores.src.isin(kept) & scores.tgt.isin(kept)]


def doubled(scores: pd.DataFrame, languages: Path) -> pd.DataFrame:
    """Add a twin of each language but English, and describe the twins in the file `languages`."""
    twins = {code: f"twin{n}" for n, code in enumerate(sorted(set(scores.src) - {ENGLISH}))}
    rows = [(twin, LANGUAGES[code].family, LANGUAGES[code].script) for code, twin in twins.items()]
    pd.DataFrame(rows, columns=["code", "family", "script"]).to_csv(languages, index=False)
    scores = pd.concat([scores, scores.replace({"src": twins})])
    scores = pd.concat([scores, scores.replace({"tgt": twins})])
    return scores.drop_duplicates(["src", "tgt"])


def largest_difference(ours: Path, theirs: Path) -> float:
    """Compare every figure and interval of the analysis in two run folders."""
    differences = []
    for name in TABLES:
        new, old = (read_table(folder / "tables" / f"{name}.csv") for folder in (ours, theirs))
        figures = old.dropna(axis="columns", how="all").select_dtypes("number")
        differences.append(np.abs(new[figures.columns].to_numpy() - figures.to_numpy()).max())
    return float(np.max(differences))


def run(published: Path) -> Row:
    scores = pd.read_csv(published, sep="\t")
    sides = scores.pop("direction").str.split("-", expand=True).map(language_code)
    scores = scores.assign(src=sides[0], tgt=sides[1])
    with empty_cache() as folder:
        scores.to_csv(folder / "split.csv", index=False)  # the release needs src and tgt
        source = released_source(RELEASE, folder)
        peer, peer_memory = explain(folder / "split.csv", "--out", folder / "old", source=source)
        seconds, memory = explain(published, "--out", folder / "new")
        worst = largest_difference(folder / "new", folder / "old")

        growth = {len(scores): (seconds, memory)}
        languages = folder / "languages.csv"
        for table in (halved(scores), doubled(scores, languages)):
            table.to_csv(folder / "other.csv", index=False)
            options = "--language-table", languages, "--out", folder / "other"
            growth[len(table)] = explain(folder / "other.csv", *options)

    return result(
        "explain",
        "directions a CPU-second",
        len(scores) / seconds,
        len(scores) / peer,
        f"largest difference of any figure or interval from the release's: {worst:.0e}",
        cpu_seconds=seconds,
        megabytes=memory,
        peer_cpu_seconds=peer,
        peer_megabytes=peer_memory,
        growth=[
            f"{n:,} directions: {s:.1f} s, {mb:.0f} MB" for n, (s, mb) in sorted(growth.items())
        ],
    )


if __name__ == "__main__":
    record_median(lambda: run(Path(sys.argv[1])))
