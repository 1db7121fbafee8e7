"""What a user's program could also do with 418328a. Never adapt it to a change in pivotlab."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from pivotlab import api

MODEL = "data/demo/models/tiny"


def train_probe(out, precision):
    models = api.Models(encoder="encoder")
    settings = {"finetune.probe.precision": precision}
    api.compare("train.csv", "test.csv", out, methods="zero-shot", models=models, settings=settings)


def predict_english(run):
    texts = list(pd.read_csv("english.csv").text)
    return [asdict(prediction) for prediction in api.Predictor(run).predict(texts, "en")]


def translate_with_shortlists():
    lines = Path("data/demo/testsets/references/en.txt").read_text(encoding="utf-8").splitlines()
    translator = api.Translator(MODEL, beam=2, split=False, shortlist=True)
    return translator.translate(lines, "en", "de")
