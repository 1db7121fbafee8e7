"""Time `pivotlab predict` against transformers' `pipeline`, and its start against a release's.

The classifier is the default multilingual MiniLM, fine-tuned on MASSIVE's 18 scenarios. The peer
runs the same checkpoint with its best of two batch sizes. Run it where MASSIVE can be found.
"""

import argparse
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd
import transformers
from harness import command, empty_cache, released_source, report, timed

from pivotlab import api
from pivotlab.classification.data.benchmarks.labelled import massive
from pivotlab.core.sampling import evenly_spaced


def rows(split: str, language: str, count: int) -> pd.DataFrame:
    examples = evenly_spaced(massive(split, language), count)
    return pd.DataFrame(
        {"text": x.texts[0], "label": x.label.split("_")[0], "language": language} for x in examples
    )


def main(folder: Path, release: str) -> None:
    fresh, source = rows("test", "de", 1000), released_source(release, folder)
    files = {"train": rows("train", "en", 600), "test": rows("dev", "de", 200), "three": fresh[:3]}
    for name, table in files.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    compare = ["compare", "--train", folder / "train.csv", "--test", folder / "test.csv"]
    compare += ["--set=finetune.learner=finetune", "--set=finetune.held_out=null"]
    compare += ["--methods=zero-shot", "--set=finetune.epochs=3", "--out"]
    command(*compare, folder / "run")
    command(*compare, folder / "released", source=source)

    texts, predictor = list(fresh.text), api.Predictor(folder / "run")
    checkpoint = folder / "run" / "model" / "classifiers" / "zero-shot"
    peer = transformers.pipeline("text-classification", str(checkpoint))
    predictor.predict(texts[:8], "de")
    peer(texts[:8])
    seconds, ours = timed(lambda: predictor.predict(texts, "de"))
    batched, theirs = timed(lambda: peer(texts, batch_size=32))
    singly = 10 * timed(lambda: peer(texts[::10]))[0]
    same = 100 * fmean(x.label == y["label"] for x, y in zip(ours, theirs, strict=True))

    def start(run: str, *options: str, **how: Any) -> float:
        arguments = "predict", folder / run, folder / "three.csv", *options
        return round(min(command(*arguments, **how) for _ in range(2)), 2)

    report(
        "predict",
        "rows a second",
        len(texts) / seconds,
        len(texts) / min(batched, singly),
        f"{same:.1f}% of {len(texts)} predictions are the same",
        three_rows={"ours": start("run"), release: start("released", source=source)},
        wrong_column={
            "predict": start("run", "--text=missing", status=1),
            "compare": round(command(*compare, folder / "other", "--text=missing", status=1), 2),
        },
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", metavar="COMMIT", default="96daa05")
    with empty_cache() as scratch:
        main(scratch, parser.parse_args().release)
