"""What a finding is, and the words for columns, methods, figures and verdicts."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pivotlab.classification.methods import EXISTING, Method
from pivotlab.core.varieties import language_name
from pivotlab.core.verdicts import LEVEL, UNCLEAR
from pivotlab.translation.scoring.metrics.registry import METRICS

INTERVAL = "95% interval"
SIGNED = "+z.1f"  # the number format for differences
_LABELS = {
    "off_target": "off-target %",
    "copied": "copied %",
    "unknown": "unknown pieces %",
    "english": "English",
    "en_to_x": "en→X",
    "x_to_en": "X→en",
    "zero_shot": "zero-shot",
    "all_en_to_x": "all en→X",
    "all_x_to_en": "all X→en",
    "all_zero_shot": "all zero-shot",
    "src": "source",
    "tgt": "target",
    "src_tier": "source tier",
    "tgt_tier": "target tier",
    "src_size": "source data size",
    "tgt_size": "target data size",
    "src_to_en": "source→en score",
    "en_to_tgt": "en→target score",
    "overlap": "vocabulary overlap",
    "english+overlap": "English + overlap",
    "english+overlap+linguistic": "English + overlap + family, script",
    "english+linguistic": "English + family, script",
    "overlap+linguistic": "overlap + family, script",
    "linguistic": "family, script",
    "english_centric": "English-centric",
    "english_words": "English words",
    "en_to_x_seen": "en→seen",
    "en_to_x_unseen": "en→unseen",
    "x_to_en_seen": "seen→en",
    "x_to_en_unseen": "unseen→en",
    "zero_shot_seen": "zero-shot, seen",
    "zero_shot_unseen": "zero-shot, unseen",
    "below_5": "below 5% off-target",
    "gap_closed": "gap closed %",
    "on_target": "directions below 5% off-target, %",
    "real_pairs": "real non-English pairs",
    "sd": "standard deviation",
    "by_sentence": "by sentence %",
    "mt_information": "MT: information lost",
    "mt_shift": "MT: distribution shift",
    "train_loss": "training",
    "valid_loss": "validation",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "choice_accuracy": "accuracy on dev",
    "macro_f1": "macro-F1",
    "f1": "F1",
    "answered": "labelled %",
    "agreement": "agreement %",
    "min_probability": "--min-probability",
    "confidence_raw": "confidence, raw",
    "confidence_calibrated": "confidence, calibrated",
    "ece_raw": "ECE, raw",
    "ece_calibrated": "ECE, calibrated",
    "baseline_method": "against",
    "seconds_per_1000": "seconds per 1,000",
    "cv": "CV",
    "cv_change": "change in CV",
    "over_copy": "lead over copy",
    "over_unrelated": "lead over unrelated",
    "p_adjusted": "corrected p",
    "train_accuracy": "accuracy on its training data",
    "c": "C",
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "log_size": "amount of training data",
    "other_way": "score the other way",
    "germanic": "Germanic family",
    "latin_script": "Latin script",
    "off_target_lines": "off target",
    "training_share": "share in training %",
    "majority_verdict": "against the commonest label",
    "in_english": "difference in the source language",
}
_PROSE = {
    "pivot": "pivoting through English",
    "contrastive": "contrastive decoding",
    "tags": "moving the language tag to the output",
    "backtranslation": "back-translation",
    "multiparallel": "fine-tuning on a few multi-parallel sentences",
    "zero-shot": "using no translation",
    "zero-shot-centred": "using no translation, with each language centred on unlabelled text",
    "zero-shot-self-trained": "using no translation, with self-training on unlabelled text",
    "translate-train": "translating the training data",
    "translate-train-beam": "translating the training data without sampling",
    "translate-test": "translating the test data",
    "translate-test-google": "translating the test data with Google",
    "translate-test-domain": "translating the test data with an adapted engine",
    "translate-test-document": "translating each test example as a whole",
    "translate-test-roundtrip": "translating the test data, and training on round trips",
    "translate-test-roundtrip-document": "translating whole examples, and training on round trips",
    "ensemble": "combining translated training and test data",
    "ensemble-beam": "combining translated training and test data, without sampling",
    "ensemble-translations": "combining several translations of the test data",
}
_TWO_DECIMALS = {
    "cv",
    "cv_change",
    "pearson",
    "spearman",
    "r2",
    "mae",
    "rmse",
    "coefficient",
    "ours",
    "published",
    "temperature",
    "min_probability",
}


@dataclass(frozen=True)
class Passage:
    """A sentence or two. If they word verdicts, `cites` has the cells that store those."""

    text: str
    cites: Sequence[str] = ()


@dataclass
class Finding:
    """A short statement, and the details that follow it in the full list of findings."""

    evidence: str  # the id of the part of the page that backs it
    leads: bool = False  # whether its statement may open the page
    statement: list[Passage] = field(default_factory=list)
    details: list[Passage] = field(default_factory=list)

    def state(self, text: str, cites: Sequence[str] = ()) -> None:
        self.statement.append(Passage(text, cites))

    def detail(self, text: str, cites: Sequence[str] = ()) -> None:
        self.details.append(Passage(text, cites))

    @property
    def headline(self) -> str:
        return " ".join(passage.text for passage in self.statement)

    @property
    def text(self) -> str:
        return " ".join(passage.text for passage in self.statement + self.details)


def cite(table: str, row: Any, column: str = "verdict") -> str:
    """Name the cell that stores a verdict, as in `ranking/2/verdict`. Rows count from 0.

    `row` comes from `itertuples` on a table that has kept the index with which it was read.
    """
    return f"{table}/{row.Index}/{column}"


def cite_all(table: str, rows: pd.DataFrame, column: str = "verdict") -> list[str]:
    return [cite(table, row, column) for row in rows.itertuples()]


def label(key: str) -> str:
    if key in METRICS:
        return METRICS[key].label
    return _LABELS.get(key, key.replace("_", " "))


def listed(items: Sequence[str]) -> str:
    """Join items as in "a, b and c"."""
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 direction" or "1,560 directions"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def chance(verdict: str, scope: str = "") -> str:
    """Word a stored verdict on a figure. `scope` limits a clear one to what its test covers."""
    if verdict == UNCLEAR:
        return "may be chance"
    return f"is more than chance {scope}".rstrip()


def why_unclear(row: Any, column: str = "difference") -> str:
    """Say why the test of a row's figure in `column` ended in "cannot tell", as a clause."""
    low, high = getattr(row, f"{column}_low"), getattr(row, f"{column}_high")
    if math.isnan(low):
        return "there is too little data for a test"
    if low <= 0 <= high:
        return "the interval includes zero"
    if column == "difference" and getattr(row, "p", math.nan) < LEVEL:
        return "the correction for multiple tests lifts p above 0.05"
    return "the corrected p is above 0.05, although the interval excludes zero"


def reasons_unclear(reasons: Iterable[str]) -> str:
    """Join the clauses of `why_unclear` for one or more tests into a sentence."""
    counts = Counter(reasons)
    if len(counts) > 1:
        clauses = [f"in {counted(count, 'case')} {reason}" for reason, count in counts.items()]
        return f"That is because {listed(clauses)}."
    ((reason, count),) = counts.items()
    return f"That is because {reason}{' in each case' if count > 1 else ''}."


def points_from(row: Any, reverse: bool = False) -> str:
    """Word a row's difference as in "2.1 points above", or with `reverse` from the other side."""
    difference = -row.difference if reverse else row.difference
    side = "below" if difference < 0 else "above"
    return f"{number(row, 'difference').lstrip('-')} points {side}"


def from_into(row: Any) -> str:
    return f"from {language_name(row.src)} into {language_name(row.tgt)}"


def in_prose(name: str) -> str:
    """Describe a remedy or a method in a reader's words. An unknown one keeps its name."""
    method = Method.parse(name)
    details = []
    if method.learner:
        details.append("your classifier" if method.learner == EXISTING else "fine-tuned")
    if method.encoder:
        details.append(f"encoder {method.encoder}")
    if method.engine:
        details.append(f"engine {method.engine}")
    words = _PROSE.get(method.strategy, method.strategy)
    return f"{words} ({', '.join(details)})" if details else words


def decimals(column: str, low: float = math.nan, high: float = math.nan) -> int:
    """Return the decimals of a figure wherever it is shown. A wide interval supports one fewer."""
    if column == "gap_closed":
        return 0
    usual, widest = (2, 2) if column in _TWO_DECIMALS else (1, 20)
    return usual - 1 if high - low > widest else usual


def number(row: Any, column: str, sign: str = "") -> str:
    """Format a row's value in `column` with the digits that its interval supports."""
    low, high = getattr(row, f"{column}_low", math.nan), getattr(row, f"{column}_high", math.nan)
    return f"{getattr(row, column):{sign}z,.{decimals(column, low, high)}f}"


def interval(row: Any, column: str, sign: str = "", unit: str = "") -> str:
    """Format a row's value in `column`, followed by its 95% interval if it has one."""
    low, high = getattr(row, f"{column}_low"), getattr(row, f"{column}_high")
    value = number(row, column, sign) + unit
    if math.isnan(low):
        return value
    style = f"{sign}z,.{decimals(column, low, high)}f"
    return f"{value} ({INTERVAL} {low:{style}} to {high:{style}})"
