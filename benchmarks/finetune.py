"""Time SIB-200 fine-tuning against transformers' `Trainer`, from loading to the last prediction.

Both have the `small` profile's batch, learning rate and warm-up, and freeze the word embeddings.
The peer pads each batch to its longest text, and otherwise keeps its defaults.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import transformers as hf
from harness import ON_GPU, Row, empty_cache, record_median, result, timed

from pivotlab.classification.data.benchmarks.building import read_tasks
from pivotlab.classification.data.benchmarks.settings import TaskSettings, plan_tasks
from pivotlab.classification.data.splits import TaskSplit
from pivotlab.classification.learners.base import ClassifierRun
from pivotlab.classification.learners.runs import RunResult, train_classifier
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.core.settings import read_params, validate
from pivotlab.runtime.checkpoints import find_checkpoint

SMALL = read_params(Path(__file__).parents[1] / "params.yaml")["small"]
EPOCHS, PRECISION = (6, "bfloat16") if ON_GPU else (2, "float32")
FIXED_LENGTH = {
    "learner": "finetune",
    "held_out": None,
    "epochs": EPOCHS,
    "accumulate": 1 if ON_GPU else 2,
}
SETTINGS = validate(FinetuneSettings, SMALL["finetune"] | FIXED_LENGTH, "finetune")
SETTINGS = replace(
    SETTINGS, predict_in_float32=False, recipe=replace(SETTINGS.recipe, precision=PRECISION)
)
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LANGUAGES = ("de", "fr")


def the_run(name: str) -> ClassifierRun:
    task = {"sib200": TaskSettings(languages=LANGUAGES, methods=("zero-shot",))}
    examples = {split: rows for split, rows, _ in read_tasks(task, plan_tasks(task, {}))}
    tests = [examples[TaskSplit("sib200", "test", code)] for code in ("en", *LANGUAGES)]
    encoder = find_checkpoint(name)
    train = examples[TaskSplit("sib200", "train")]
    return ClassifierRun("Fine-tuning", encoder, [train], tests, seed=1)


def ours(run: ClassifierRun, settings: FinetuneSettings) -> list[str]:
    with empty_cache():
        sets = RunResult.read(train_classifier(settings, run)).predictions
    return [max(row, key=row.__getitem__) for rows in sets for row in rows]


def peer(run: ClassifierRun) -> list[str]:
    train, test = ([x for examples in y for x in examples] for y in (run.train, run.tests))
    labels, folder = sorted({example.label for example in train}), run.encoder.folder
    hf.set_seed(run.seed)
    tokenizer: Any = hf.AutoTokenizer.from_pretrained(folder)
    model = hf.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=len(labels))
    model.get_input_embeddings().requires_grad_(False)
    rows: Any = [
        [dict(tokenizer(x.texts[0], truncation=True), label=labels.index(x.label)) for x in part]
        for part in (train, test)
    ]
    with empty_cache() as scratch:
        arguments = hf.TrainingArguments(
            str(scratch),
            per_device_train_batch_size=SETTINGS.batch,
            per_device_eval_batch_size=SETTINGS.batch,
            learning_rate=SETTINGS.recipe.learning_rate,
            warmup_steps=SETTINGS.recipe.warmup,
            num_train_epochs=SETTINGS.epochs,
            seed=run.seed,
            bf16=PRECISION == "bfloat16",
            save_strategy="no",
            report_to="none",
        )
        trainer = hf.Trainer(model, arguments, hf.DataCollatorWithPadding(tokenizer), rows[0])
        trainer.train()
        logits: Any = trainer.predict(rows[1]).predictions
    return [labels[index] for index in logits.argmax(axis=1)]


def timed_run(run: ClassifierRun) -> Row:
    truth = [example.label for examples in run.tests for example in examples]
    our_time, our_labels = timed(lambda: ours(run, SETTINGS))
    peer_time, peer_labels = timed(lambda: peer(run))
    right = [100 * fmean(map(str.__eq__, truth, found)) for found in (our_labels, peer_labels)]
    return result(
        "finetune",
        "classifiers an hour",
        3600 / our_time,
        3600 / peer_time,
        f"accuracy on {len(truth)} test examples: {right[0]:.1f} against {right[1]:.1f}",
        precision=f"{PRECISION} on both sides",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=ENCODER, help="a hub id or a folder")
    run = the_run(parser.parse_args().encoder)
    # Whichever side ran first would otherwise import the libraries and read the disk for both.
    hf.AutoTokenizer.from_pretrained(run.encoder.folder)
    hf.AutoModel.from_pretrained(run.encoder.folder)
    record_median(lambda: timed_run(run))
