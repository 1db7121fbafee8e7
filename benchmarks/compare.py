"""Run `pivotlab compare` beside the script that a user would write, and judge what each ships.

Both see the same training and test files. They are judged on fresh examples that neither saw.
`engine` must translate between English and the tasks' languages, as the `small` profile's does.
`quick_translated` is the time of `--quick` with only the translations in the work cache. With
`--release`, the `compare` of that git commit is timed too. Run it where MASSIVE can be found.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from harness import PEERS_ENVIRONMENT, command, empty_cache, released_source, report
from sklearn.metrics import accuracy_score, f1_score

from pivotlab.classification.data.benchmarks.choices import xstorycloze
from pivotlab.classification.data.benchmarks.labelled import massive, sib200
from pivotlab.classification.data.examples import Example
from pivotlab.core.files import read_json
from pivotlab.core.sampling import evenly_spaced
from pivotlab.runtime import cache

Parts = dict[str, dict[str, Sequence[Example]]]  # train, test and fresh; by language

LANGUAGES = ("de", "hi", "kn", "am")  # the encoder was not trained on the last two
WITHHELD = 1500  # MASSIVE's training examples that the `small` profile's engine never saw


def from_massive(size: int | None) -> Parts:
    train = massive("train", "en")
    train = evenly_spaced(evenly_spaced(train, WITHHELD), size) if size else train
    return {
        "train": {"en": train},
        "test": {code: evenly_spaced(massive("dev", code), 140) for code in LANGUAGES},
        "fresh": {code: evenly_spaced(massive("test", code), 1000) for code in LANGUAGES},
    }


def from_sib200() -> Parts:
    parts = {"train": ("train", ["en"]), "test": ("dev", LANGUAGES), "fresh": ("test", LANGUAGES)}
    return {name: {x: sib200(split, x) for x in codes} for name, (split, codes) in parts.items()}


def from_stories() -> Parts:
    """Make pairs from XStoryCloze: does this ending fit this story? Each story is used once."""

    def pairs(language: str) -> list[Example]:
        return [
            Example(x.id, (x.texts[0], x.choices[n % 2]), str(x.label == str(n % 2)))
            for n, x in enumerate(xstorycloze("test", language))
        ]

    english, russian = pairs("en"), pairs("ru")
    return {
        "train": {"en": english[:600]},
        "test": {"ru": russian[600:740]},
        "fresh": {"ru": russian[740:]},
    }


TASKS = {
    "massive_300": lambda: from_massive(300),
    "massive_1000": lambda: from_massive(1000),
    "massive_all": lambda: from_massive(None),
    "sib200": from_sib200,
    "pairs": from_stories,
}


def write(parts: Parts, folder: Path) -> str:
    """Write each part as a CSV file, and return the names of the text columns."""
    for name, sets in parts.items():
        rows = [(*x.texts, x.label, code) for code, examples in sets.items() for x in examples]
        texts = ["text", "second"][: len(rows[0]) - 2]
        pd.DataFrame(rows, columns=[*texts, "label", "language"]).to_csv(folder / f"{name}.csv")
    return ",".join(texts)


def scores(folder: Path, name: str) -> pd.DataFrame:
    fresh, found = (pd.read_csv(folder / f"{x}.csv", dtype=str) for x in ("fresh", name))
    rows = {
        code: (
            accuracy_score(x.label, x.prediction),
            f1_score(x.label, x.prediction, average="macro"),
        )
        for code, x in fresh.assign(prediction=found.prediction).groupby("language")
    }
    return 100 * pd.DataFrame(rows, index=["accuracy", "macro_f1"]).T


def run(task: str, engine: str, quick: bool, release: str | None) -> None:
    with empty_cache() as folder:
        columns = write(TASKS[task](), folder)
        peer = [sys.executable, Path(__file__).with_name("compare_peer.py"), folder, columns]
        start = time.time()
        script = float(subprocess.check_output(peer, env=PEERS_ENVIRONMENT)) - start

        files = ["--train", folder / "train.csv", "--test", folder / "test.csv", "--text", columns]
        compare = ["compare", *files, "--engine", engine, "--out", folder / "run"]
        options = ["--drop-unknown-labels"]
        if quick:
            options.append("--quick")
        seconds = {"script": script}
        seconds["compare"] = command(*compare, *options)
        command("predict", folder / "run", folder / "fresh.csv", "--out", folder / "ours.csv")
        for kind in ("embeddings", "predictions", "classifiers"):
            shutil.rmtree(cache.root() / kind)
        for entry in cache.root().glob("conversions/*/ctranslate2"):  # encoders, not the engine
            shutil.rmtree(entry.parent)
        seconds["quick_translated"] = command(
            *compare[:-1], folder / "quick", options[0], "--quick"
        )
        if release:
            rows, train = (pd.read_csv(folder / f"{x}.csv", dtype=str) for x in ("test", "train"))
            rows[rows.label.isin(train.label)].to_csv(folder / "test.csv", index=False)
            source = released_source(release, folder)
            seconds["release"] = command(*compare[:-1], folder / "released", source=source)

        ours, theirs = scores(folder, "ours"), scores(folder, "script")
        metrics = read_json(folder / "run" / "metrics.json")
        print(pd.concat({"compare": ours, "script": theirs}, axis="columns").round(1))
        gains = (ours - theirs).round(1)
        report(
            f"compare_{task}",
            "% right on fresh examples",
            ours.accuracy.mean(),
            theirs.accuracy.mean(),
            f"macro-F1 {ours.macro_f1.mean():.1f} against {theirs.macro_f1.mean():.1f}",
            expected=metrics["accuracy_as_kept"],
            kept=", ".join(dict.fromkeys(metrics["kept_by_language"].values())),
            gains=", ".join(f"{x} {y:+.1f} and {z:+.1f}" for x, y, z in gains.itertuples()),
            quick=quick,
            seconds={name: round(value) for name, value in seconds.items()},
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--quick", action="store_true", help="give `compare` the option --quick")
    parser.add_argument("--release", metavar="COMMIT")
    given = parser.parse_args()
    for name in given.tasks:
        run(name, given.engine, given.quick, given.release)
