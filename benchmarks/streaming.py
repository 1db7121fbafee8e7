"""Measure how the memory of `predict` and `translate` grows from 10,000 rows to 100,000.

`run` is the output folder of a `pivotlab compare` on a single-text task that includes German.
`engine` is a model that translates German into English. The rows are phrases like the demo's.
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from harness import empty_cache, footprint, machine, print_growth

from pivotlab import api
from pivotlab.translation.corpus.sources.phrases import draw_item, render

ROWS = [10_000, 100_000]


def predict(run: str, file: Path) -> None:
    api.Predictor(run).predict_file(file, file.with_stem("out"))


def translate(engine: str, file: Path) -> None:
    api.Translator(engine, beam=1).translate_file(file, file.with_stem("out"), to="en")


def measure(command: Callable[[Path], None], rows: int) -> tuple[float, float]:
    rng = random.Random(0)
    texts = [render([draw_item(rng, x) for x in ("date", "amount")], "de") for _ in range(rows)]
    with empty_cache() as folder:
        pd.DataFrame({"text": texts, "language": "de"}).to_csv(folder / "rows.csv", index=False)
        return footprint(partial(command, folder / "rows.csv"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("engine")
    options = parser.parse_args()
    for command in (partial(predict, options.run), partial(translate, options.engine)):
        print(f"{command.func.__name__}, {machine()}")
        print_growth("rows", ROWS, [measure(command, rows) for rows in ROWS])
