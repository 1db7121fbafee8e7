"""Temperature scaling (Guo et al., 2017) of the kept methods, and how well it calibrates them."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from pivotlab.classification.analysis.choice import ALL, Choice, in_language, splits
from pivotlab.classification.probabilities import FLOOR
from pivotlab.core.intervals import Array

OTHER = ""  # the key of the temperature for languages that were not tested
_FEWEST = 50  # a language with fewer examples takes its method's temperature over all languages
_RANGE = (0.1, 10)
_BINS = 10
_THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95)


def with_logits(predictions: pd.DataFrame) -> pd.DataFrame:
    """Add `logits`, the log-probabilities, and `truth`, the place of the right label among them."""
    rows = list(map(json.loads, predictions.probabilities))
    logits = np.full((len(rows), max(map(len, rows))), -np.inf)
    for place, row in enumerate(rows):
        logits[place, : len(row)] = np.log(np.maximum(list(row.values()), FLOOR))
    truth = [list(row).index(label) for row, label in zip(rows, predictions.label, strict=True)]
    return predictions.assign(logits=list(logits), truth=truth)


def _fit(rows: pd.DataFrame) -> float:
    """Return the temperature with the lowest log loss.

    As in Platt scaling, the right label's target is (n + 1) / (n + 2) and not 1, so that a sample
    without a single error does not make the classifier certain.
    """
    logits, doubt = np.stack(list(rows.logits)), 1 / (len(rows) + 2)
    present, right = np.isfinite(logits), np.eye(logits.shape[1])[rows.truth.to_numpy()]
    others = (present - right) / (present.sum(axis=1, keepdims=True) - 1)
    targets = (1 - doubt) * right + doubt * others

    def loss(log_temperature: float) -> float:
        scaled = log_softmax(logits / np.exp(log_temperature), axis=1)
        return -float(targets[present] @ scaled[present])

    return float(np.exp(minimize_scalar(loss, bounds=np.log(_RANGE), options={"xatol": 1e-3}).x))


def temperatures(
    predictions: pd.DataFrame, choice: Choice, languages: list[str]
) -> dict[str, float]:
    """Fit a temperature for each language's kept method, and for OTHER languages."""
    pooled = {method: _fit(rows) for method, rows in predictions.groupby("method")}
    found = {OTHER: pooled[choice.overall]}
    for code in languages:
        own = choice.apply(in_language(predictions, code))
        found[code] = _fit(own) if len(own) >= _FEWEST else pooled[choice.method_for(code)]
    return found


def _confidence(rows: pd.DataFrame, temperature: Array) -> Array:
    scaled = log_softmax(np.stack(list(rows.logits)) / temperature[:, None], axis=1)
    return np.asarray(np.exp(scaled.max(axis=1)))


def _calibrated(
    choose: pd.DataFrame, report: pd.DataFrame, choice: Choice
) -> Iterator[pd.DataFrame]:
    """Yield the reported examples with their confidence, at temperatures fitted without them."""
    for seen, unseen in splits(choose, report):
        rows = choice.apply(unseen)
        fitted = temperatures(seen, choice, list(rows.language.unique()))
        yield rows.assign(
            raw=_confidence(rows, np.ones(len(rows))),
            calibrated=_confidence(rows, rows.language.map(fitted).to_numpy(float)),
            right=rows.prediction == rows.label,
        )


def _bins(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
    groups = rows.groupby((rows[kind] * _BINS).clip(upper=_BINS - 1).astype(int))
    table = groups.agg(confidence=(kind, "mean"), accuracy=("right", "mean"), n=("right", "size"))
    return (table * [100, 100, 1]).assign(probabilities=kind).reset_index(drop=True)


def _error(rows: pd.DataFrame, kind: str) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy."""
    bins = _bins(rows, kind)
    return float(np.average((bins.confidence - bins.accuracy).abs(), weights=bins.n))


def calibration(
    choose: pd.DataFrame, report: pd.DataFrame, choice: Choice
) -> tuple[dict[str, float], dict[str, pd.DataFrame]]:
    """Return the temperatures for `predict` and tables of their effect, for rows with logits."""
    languages = list(report.language.unique())
    fitted = temperatures(choose, choice, languages)
    rows = pd.concat(_calibrated(choose, report, choice))
    summary, thresholds = [], []
    for language in [ALL, *languages]:
        own = in_language(rows, language)
        summary.append(
            {
                "language": language,
                "temperature": fitted.get(language),
                "accuracy": 100 * own.right.mean(),
                "confidence_raw": 100 * own.raw.mean(),
                "confidence_calibrated": 100 * own.calibrated.mean(),
                "ece_raw": _error(own, "raw"),
                "ece_calibrated": _error(own, "calibrated"),
            }
        )
        for least in _THRESHOLDS:
            answered = own.right[own.calibrated >= least]
            thresholds.append(
                {
                    "language": language,
                    "min_probability": least,
                    "n": len(answered),
                    "answered": 100 * len(answered) / len(own),
                    "accuracy": 100 * answered.mean(),
                }
            )
    return fitted, {
        "calibration": pd.DataFrame(summary),
        "thresholds": pd.DataFrame(thresholds),
        "reliability": pd.concat(
            _bins(in_language(rows, ALL), kind) for kind in ("raw", "calibrated")
        ),
    }
