"""Time `pivotlab score` against sacrebleu's paired bootstrap, for BLEU and chrF++ on one core.

The first task is the 13 systems of WMT21's English-German TED talks, from Freitag et al.'s
mqm_ted_ende.tsv, whose path is the argument. The second is a matrix of made-up systems on
FLORES-200. Each side starts its own processes. Scores, TER included, are checked against
sacrebleu's, and p-values against its approximate randomisation, which is the same two-sided test.
"""

import csv
import json
import os
import random
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
from harness import Row, command, empty_cache, flores, record_median, result, timed

from pivotlab.api.scoring import score
from pivotlab.core.files import write_lines

SOURCES, TARGETS = ("en", "fr", "ru", "hi", "ar", "sv", "pl", "es", "it", "nl"), ("de", "cs")
TRIALS = 10_000
BOOTSTRAP = "-m bleu chrf --paired-bs --format text"


def sacrebleu(reference: Path, systems: list[Path], options: str) -> str:
    program = [
        sys.executable,
        "-m",
        "sacrebleu",
        reference,
        "-i",
        *systems,
        "--chrf-word-order",
        "2",
    ]
    options += " --quiet --force --width 10"
    return subprocess.check_output([*program, *options.split()], text=True)


def ted(table: Path, folder: Path) -> Row:
    rows = pd.read_csv(table, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    for name, own in (
        rows.drop_duplicates(["system", "seg_id"]).sort_values("seg_id").groupby("system")
    ):
        write_lines(folder / f"{name}.txt", (re.sub("</?v>", "", text) for text in own.target))
    reference, systems = (
        folder / "ref.txt",
        sorted(set(folder.glob("*.txt")) - {folder / "ref.txt"}),
    )
    arguments = [
        "score",
        "--references",
        reference,
        "--hypotheses",
        *systems,
        "--from",
        "en",
        "--to",
        "de",
    ]
    peer, _ = timed(lambda: sacrebleu(reference, systems, BOOTSTRAP))
    ours, with_page = command(*arguments), command(*arguments, "--out", folder / "out")

    tables = score(reference, systems, source="en", target="de", ter=True).tables
    printed = sacrebleu(reference, systems, f"-m bleu chrf ter --paired-ar --paired-ar-n {TRIALS}")
    theirs = pd.DataFrame(json.loads(printed))
    scores, p_values = [], []
    for metric, name in {"bleu": "BLEU", "chrf": "chrF2++", "ter": "TER"}.items():
        found = pd.DataFrame(list(theirs[name]))
        scores.append(abs(tables["directions"][metric][: len(systems)] - found.score).max())
        own = tables["significance"][tables["significance"].metric == metric].p.to_numpy()
        p_values.append(abs(own - found.p_value[1:]).max())
    check = f"scores within {max(scores):.0e}; p-values within {max(p_values):.3f}"
    count = len(systems)
    return result(
        "significance_ted",
        "systems a second",
        count / ours,
        count / peer,
        check,
        with_page=peer / with_page,
    )


def matrix(folder: Path) -> Row:
    """Each system is the reference with a share of its words taken from the source."""
    rng, texts, pairs = random.Random(0), flores(), list(product(SOURCES, TARGETS))
    for code in (*SOURCES, *TARGETS):
        write_lines(folder / "refs" / f"{code}.txt", texts[code])
    shares = {"a": 0.5, "b": 0.49, "c": 0.45}
    for (source, target), (name, share) in product(pairs, shares.items()):
        rows = zip(map(str.split, texts[target]), map(str.split, texts[source]), strict=True)
        lines = ([rng.choice(y) if rng.random() < share else word for word in x] for x, y in rows)
        write_lines(folder / "systems" / name / f"{source}-{target}.txt", map(" ".join, lines))
    ours = command("score", "--references", folder / "refs", "--hypotheses", folder / "systems")

    def one(source: str, target: str) -> object:
        files = [folder / "systems" / name / f"{source}-{target}.txt" for name in shares]
        return sacrebleu(folder / "refs" / f"{target}.txt", files, BOOTSTRAP)

    peer, _ = timed(lambda: [one(*pair) for pair in pairs])
    check = f"3 systems in {len(pairs)} directions of 2,009 lines"
    return result(
        "significance_matrix", "directions a second", len(pairs) / ours, len(pairs) / peer, check
    )


def afresh(run: Callable[[Path], Row]) -> Row:
    with empty_cache() as scratch:
        return run(scratch / "files")


if __name__ == "__main__":
    os.environ["PIVOTLAB_CORES"] = "1"
    record_median(lambda: afresh(partial(ted, Path(sys.argv[1]))))
    record_median(lambda: afresh(matrix))
