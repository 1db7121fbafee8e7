"""Display labels for column names and keys, and the wording of lists and intervals."""

import math
from collections.abc import Sequence
from typing import Any

from pivotlab.scoring.metrics.registry import METRICS

INTERVAL = "95% interval"
SIGNED = "+z.1f"  # the number format for differences
_LABELS = {
    **{name: metric.label for name, metric in METRICS.items()},
    "off_target": "off-target %",
    "copied": "copied %",
    "unknown": "unknown pieces %",
    "english": "English",
    "en_to_x": "en→X",
    "x_to_en": "X→en",
    "zero_shot": "zero-shot",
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
}


def label(key: str) -> str:
    return _LABELS.get(key, key.replace("_", " "))


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def interval(row: Any, column: str, style: str = "z.1f", unit: str = "") -> str:
    """Format a row's value in `column`, followed by its 95% interval if it has one."""
    value, low, high = (getattr(row, column + end) for end in ("", "_low", "_high"))
    bounds = "" if math.isnan(low) else f" ({INTERVAL} {low:{style}} to {high:{style}})"
    return f"{value:{style}}{unit}{bounds}"
