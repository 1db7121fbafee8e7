"""Check fine-tuning against the MASSIVE paper: XLM-R base, trained on English alone.

The published checkpoints were the best of 128 trials and also learnt slots. This is one run.
"""

import pandas as pd

from pivotlab.classification.data.benchmarks.labelled import massive
from pivotlab.classification.learners.base import ClassifierRun
from pivotlab.classification.learners.runs import RunResult, train_classifier
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.core.published import published
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.entry import entry_point
from pivotlab.training.settings import OptimizerSettings

ENCODER = "FacebookAI/xlm-roberta-base"
RECIPE = OptimizerSettings(
    learning_rate=5e-5,
    schedule="linear",
    warmup=100,
    betas=(0.9, 0.999),
    epsilon=1e-8,
    clip_norm=1,
    interval=120,
)
SETTINGS = FinetuneSettings(recipe=RECIPE, batch=32, accumulate=2, epochs=6, freeze_embeddings=True)


def main() -> None:
    table = published("massive_zero_shot", ["accuracy"]).set_index("group")[["accuracy"]]
    tests = [massive("test", code) for code in table.index]
    run = ClassifierRun(
        "XLM-R", find_checkpoint(ENCODER), [massive("train", "en")], [*tests], seed=1
    )
    predictions = RunResult.read(train_classifier(SETTINGS, run)).predictions
    ours = [
        100 * (pd.DataFrame(probabilities).idxmax(axis=1) == [x.label for x in examples]).mean()
        for probabilities, examples in zip(predictions, tests, strict=True)
    ]
    table = table.rename(columns={"accuracy": "published"}).assign(ours=ours)
    table.loc["mean"] = table.mean()
    print(table.assign(difference=table.ours - table.published).round(1).to_string())


if __name__ == "__main__":
    with entry_point():
        main()
