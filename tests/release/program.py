"""A user's program, written against the first release. Never adapt it to a change in pivotlab.

It runs in a folder that `record.py` made, once with the release and then with today's code.
"""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from pivotlab import api

MODEL = "data/demo/models/tiny"
REFERENCES = "data/demo/testsets/references"
SETTINGS = {
    "finetune.epochs": 3,
    "finetune.augmented_epochs": 3,
    "finetune.recipe.learning_rate": 0.003,
    "finetune.recipe.precision": "float32",
    "translate_tasks.runtime.precision": "float32",  # int8 rounds differently on each CPU
}


def call_every_function(out):
    """Write one folder for each function below `out`, and return the columns of its tables."""
    columns = api.Columns(text="text", label="label", language="language", choices=())
    models = api.Models(engine=MODEL, encoder="encoder", english_encoder="encoder", detector=None)
    shared = {"columns": columns, "models": models, "settings": SETTINGS, "encoding": "utf-8"}
    factors = api.Factors(sizes="sizes.csv", temperature=5, pieces="data/demo/pieces.csv")
    results = [
        api.compare(
            "train.csv",
            "test.csv",
            out / "compare",
            methods=["zero-shot", "translate-test"],
            keep="translate-test",
            **shared,
        ),
        api.diagnose("train.csv", "english.csv", out / "diagnose", languages=["de"], **shared),
        api.score(REFERENCES, "data/demo/translations", out / "score"),
        api.explain("reports/demo/tables/directions.csv", out / "explain", factors=factors),
        api.evaluate(MODEL, REFERENCES, out / "evaluate", beam=2, split=False),
    ]
    api.init(out / "init")
    found = {
        f"{result.folder.name}/{name}": list(table)
        for result in results
        for name, table in result.tables.items()
    }
    return found | {"inspect": list(next(iter(api.inspect("test.csv", columns=columns))))}


def translate(backend):
    lines = Path(REFERENCES, "de.txt").read_text(encoding="utf-8").splitlines()
    translator = api.Translator(MODEL, beam=2, split=False, backend=backend, precision="float32")
    return translator.translate(lines, "de", "en")


def predict(run):
    texts = list(pd.read_csv("test.csv").text)
    return [asdict(prediction) for prediction in api.Predictor(run).predict(texts, "de")]
