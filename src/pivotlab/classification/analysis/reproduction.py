"""Our accuracies beside those of Artetxe et al., with the ways in which each run differs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pivotlab.core.published import (
    MINUS,
    REPRODUCTION,
    STORED_NLLB,
    figure,
    reproduction_row,
    table_of,
)

_TEST = "translate-test"
_ENCODERS = {  # the paper's names
    "FacebookAI/roberta-large": "RoBERTa",
    "FacebookAI/roberta-large-mnli": "RoBERTa",
    "FacebookAI/xlm-roberta-large": "XLM-R",
    "microsoft/deberta-v3-large": "DeBERTaV3",
}
_PART_OF = {"xnli-500": "xnli"}
_LANGUAGES = {"xnli": 15, "pawsx": 7, "marc": 6, "xcopa": 10, "xstorycloze": 11, "exams": 16}
_XNLI_ROWS = 5010
_ENGINE = "facebook/nllb-200-3.3B"
_SEEDS = 5
_FINETUNE = {
    "learner": "finetune",
    "batch": 64,
    "epochs": 2,
    "augmented_epochs": 1,
    "max_tokens": 256,
    "held_out": None,
    "freeze_embeddings": False,
    "dropout": None,
}
_RECIPE = {"learning_rate": 6e-6, "schedule": "linear", "warmup": 50, "optimizer": "adam"}


@dataclass(frozen=True)
class _Run:
    """What is known of the run behind one row of `methods`."""

    row: Any
    settings: Mapping[str, Any]  # the profile's, with every default filled in
    splits: pd.DataFrame  # the task's rows of the table `tasks`
    precision: str

    @property
    def benchmark(self) -> str:
        return _PART_OF.get(self.row.task, str(self.row.task))

    @property
    def _published_as(self) -> dict[str, str]:
        encoder = _ENCODERS[self.row.encoder]
        return {"system": encoder, "group": self.row.method, "feature": self.benchmark}

    @property
    def published(self) -> float:
        return figure("methods", **self._published_as)

    @property
    def table(self) -> str:
        return table_of("methods", **self._published_as)

    def differences(self) -> list[str]:
        return [*self._in_translations(), *self._in_test_set(), *self._in_classifier()]

    def _in_translations(self) -> Iterator[str]:
        engine = self.settings["translate_tasks"]["engine"]
        if self.row.method.endswith("-google"):
            yield "the translations are Google's, as Liu et al. stored them, which the paper lacks"
        elif self.row.method == "zero-shot" or self.row.method.endswith("-official"):
            return
        elif engine == STORED_NLLB:
            yield (
                "the translations are those that Liu et al. stored, whose code runs NLLB 3.3B on "
                "whole fields, where the paper translates each sentence with a beam of 4"
            )
        elif engine != _ENGINE:
            yield f"the engine is {engine}, not NLLB 3.3B"

    def _in_test_set(self) -> Iterator[str]:
        tests = self.splits[(self.splits.split != "train") & (self.splits.way == "original")]
        if self.row.task in _PART_OF:
            rows = tests.examples.max()
            yield f"the test set is {rows:,} rows from the start of XNLI's {_XNLI_ROWS:,}"
        elif tests.examples.sum() < tests.available.sum():
            yield f"the test set is {tests.examples.sum():,} of {tests.available.sum():,} examples"
        if (tests.split != "test").any():
            yield "the examples are from the dev set"
        if self.row.languages != _LANGUAGES[self.benchmark]:
            yield f"the mean covers {self.row.languages} of {_LANGUAGES[self.benchmark]} languages"
        if self.benchmark == "xcopa":
            yield "COPA's question follows the premise in English, on which the paper is silent"

    def _in_classifier(self) -> Iterator[str]:
        finetune, training = self.settings["finetune"], self.splits[self.splits.split == "train"]
        if not finetune["predict_in_float32"] and self.precision != "float32":
            yield f"the classifier predicts in {self.precision}"
        if training.empty:
            yield (
                f"the classifier is the released {self.row.encoder}, where the paper has the mean "
                f"of {_SEEDS} runs of its own"
            )
            return
        sets, original = self.settings["tasks"][self.row.task]["train_on"], training.iloc[0]
        if sets or original.examples + original.flawed < original.available:
            named = f" of {', '.join(sets)}" if sets else ""
            yield f"training has only {original.examples:,} examples{named}"
        if self.row.seeds == 1:
            yield f"there is one seed and not {_SEEDS}, so the interval leaves the seed out"
        elif self.row.seeds != _SEEDS:
            yield f"there are {self.row.seeds} seeds, not {_SEEDS}"
        changed = [
            f"{name}={_setting(ours[name])} (the paper: {_setting(value)})"
            for ours, theirs in ((finetune, _FINETUNE), (finetune["recipe"], _RECIPE))
            for name, value in theirs.items()
            if ours[name] != value
        ]
        if changed:
            yield f"fine-tuning has {', '.join(changed)}"
        if self.precision != "float32":
            yield f"training ran in {self.precision}, on which the paper is silent"
        if finetune["recipe"]["clip_norm"]:
            yield "gradients are clipped, on which the paper is silent"


def _setting(value: object) -> str:
    """Write a value as params.yaml has it."""
    return "not set" if value is None else str(value).lower()


def reproduced_accuracies(
    tables: Mapping[str, pd.DataFrame], settings: Mapping[str, Any]
) -> pd.DataFrame:
    """Return the rows of `reproduction` for the paper's encoders on the paper's benchmarks.

    Each accuracy is followed by its paired difference from translate-test. `tables` has `methods`,
    `differences`, `accuracy` and `tasks`.
    """
    rows: list[dict[str, object]] = []
    methods, accuracy = tables["methods"], tables["accuracy"]
    precisions = accuracy.groupby(["task", "encoder", "method"]).precision.last()
    for task, own in methods[methods.encoder.isin(_ENCODERS)].groupby("task", sort=False):
        if _PART_OF.get(str(task), task) not in _LANGUAGES:
            continue
        splits = tables["tasks"][tables["tasks"].task == task]
        runs = [
            _Run(row, settings, splits, precisions[task, row.encoder, row.method])
            for row in own.itertuples()
        ]
        rows += map(_accuracy_row, runs)
        for baseline in runs:
            if (baseline.row.method, baseline.row.role) == (_TEST, "english"):
                others = [run for run in runs if run is not baseline]
                rows += [_difference_row(run, baseline, tables["differences"]) for run in others]
    return pd.DataFrame(rows, columns=REPRODUCTION)


def _name(run: _Run) -> str:
    return f"{run.row.method} with {_ENCODERS[run.row.encoder]}"


def _accuracy_row(run: _Run) -> dict[str, object]:
    ours = run.row.accuracy, run.row.accuracy_low, run.row.accuracy_high
    return reproduction_row(
        "Artetxe et al.",
        run.table,
        run.row.task,
        _name(run),
        run.published,
        ours,
        run.differences(),
    )


def _difference_row(run: _Run, baseline: _Run, differences: pd.DataFrame) -> dict[str, object]:
    keys = ["task", "encoder", "method", "baseline_encoder", "baseline_method"]
    one, other = run.row, baseline.row
    test = differences.set_index(keys).loc[one.task, one.encoder, one.method, other.encoder, _TEST]
    published = run.published - baseline.published
    return reproduction_row(
        "Artetxe et al.",
        "" if math.isnan(published) else run.table,
        one.task,
        _name(run) + MINUS + _name(baseline),
        published,
        (test.difference, test.difference_low, test.difference_high),
        [*run.differences(), *baseline.differences()],
    )
