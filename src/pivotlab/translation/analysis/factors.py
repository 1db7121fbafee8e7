"""Correlations and nested regressions on zero-shot scores (Tan and Monz, Tables 4 and 5)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pivotlab.core import intervals
from pivotlab.core.claims import why_not_significant
from pivotlab.core.intervals import CORRELATION, HELD_OUT_R2, R2, SPREAD, Estimate
from pivotlab.core.verdicts import UNCLEAR, holm, sign_verdict
from pivotlab.translation.analysis import controls
from pivotlab.translation.analysis.controls import Effect
from pivotlab.translation.analysis.features import Sample
from pivotlab.translation.analysis.least_squares import Regression
from pivotlab.translation.analysis.resamples import Resamples, ratio

BLOCKS = {
    "data_size": ["src_size", "tgt_size"],
    "english": ["src_to_en", "en_to_tgt"],
    "overlap": ["overlap"],
    "linguistic": ["same_family", "same_script"],
}
REGRESSIONS = ["data_size", "english", "english+overlap", "english+overlap+linguistic"]
_FEW = "there are too few directions for this many features"


def correlations(samples: list[Sample]) -> pd.DataFrame:
    """Correlate each feature with the score, with Holm's correction across a sample's features."""
    rows = []
    for sample in samples:
        resampled = {name: Resamples(sample.having(name)) for name in sample.features}
        found = {name: resampled[name].correlation(name, "score") for name in sample.features}
        p_values = [estimates["pearson"].p() for estimates in found.values()]
        for name, p, p_adjusted in zip(found, p_values, holm(p_values), strict=True):
            pearson = found[name]["pearson"]
            row = {
                **sample.key,
                "feature": name,
                "n": len(resampled[name].table),
                **correlation_columns(resampled[name], found[name]),
                "p": p,
                "p_adjusted": p_adjusted,
                **correlation_effect(resampled[name], name).columns(),
                "verdict": sign_verdict(pearson.value, p_adjusted),
            }
            if row["verdict"] == UNCLEAR and not row["reason"]:
                row["reason"] = why_not_significant(pearson, p_values)
            rows.append(row)
    names = ["system", "metric", "feature", "pearson", "spearman", "n"]
    names += [*intervals.columns("pearson", "spearman"), "p", "p_adjusted"]
    return pd.DataFrame(rows, columns=[*names, *controls.COLUMNS, "reason", "verdict"])


def correlation_effect(resamples: Resamples, feature: str) -> Effect:
    """Correlate a feature with the system's scores, and with each control's."""
    values = resamples[feature]
    return Effect.measure(resamples, lambda scores: resamples.pearson(values, scores), CORRELATION)


def correlation_columns(resamples: Resamples, found: dict[str, Estimate]) -> dict[str, object]:
    """Return Pearson's and Spearman's correlations with intervals, and why any is missing."""
    count = len(resamples.table)
    if count < 3:
        there_are = {0: "there are none", 1: "there is one", 2: "there are two"}[count]
        reason = f"a correlation needs three directions, and {there_are}"
    elif np.isnan(found["pearson"].value):
        reason = "one side is the same in every direction"
    else:
        reason = resamples.doubt(found["pearson"])
    return {
        **found["pearson"].columns("pearson"),
        **found["spearman"].columns("spearman"),
        "reason": reason or None,
    }


def _models(samples: list[Sample]) -> Iterator[tuple[dict[str, object], pd.DataFrame, list[str]]]:
    """Yield each regression's key, rows and features, without the blocks that a sample lacks."""
    for sample in samples:
        models = {}  # without a block, two regressions may be the same one
        for regression in REGRESSIONS:
            blocks, features = [], []
            for block in regression.split("+"):
                usable = [name for name in BLOCKS[block] if name in sample.features]
                if usable:
                    blocks.append(block)
                    features += usable
            if blocks:
                models["+".join(blocks)] = features
        for name, features in models.items():
            table = sample.having(*features)
            if len(table) and (table[features].nunique() > 1).all():
                yield {**sample.key, "features": name, "n": len(table)}, table, features


def regressions(samples: list[Sample]) -> pd.DataFrame:
    """Return R², MAE and RMSE of least squares, in sample and with each target language held out.

    Every regression, held out or not, is refitted in every jackknife resample.
    """
    rows = []
    for key, table, features in _models(samples):
        resamples = Resamples(table)
        scores = resamples["score"]
        regression, variance = Regression(resamples, features, scores), resamples.variance(scores)
        for fit, scale in {"in_sample": R2, "held_out_target": HELD_OUT_R2}.items():
            absolute, squared = regression.errors(held_out=fit == "held_out_target")
            r2 = resamples.estimate(1 - ratio(squared, variance), scale)
            if np.isnan(squared[0]):
                reason = _FEW
            elif np.isnan(r2.value):
                reason = "the score is the same in every direction"
            else:
                reason = resamples.doubt(r2)
            rows.append(
                {
                    **key,
                    "fit": fit,
                    **r2.columns("r2"),
                    **resamples.estimate(absolute, SPREAD).columns("mae"),
                    **resamples.estimate(np.sqrt(squared), SPREAD).columns("rmse"),
                    "reason": reason or None,
                }
            )
    names = ["system", "metric", "features", "fit", "r2", "mae", "rmse", "n"]
    return pd.DataFrame(rows, columns=[*names, *intervals.columns("r2", "mae", "rmse"), "reason"])


def coefficients(samples: list[Sample]) -> pd.DataFrame:
    """Estimate the change in score per unit of each feature, refitting in every resample."""
    rows = []
    for key, table, features in _models(samples):
        resamples = Resamples(table)
        fitted, rank = Regression(resamples, features, resamples["score"]).slopes()
        blank = _FEW if np.isnan(fitted[0, 0]) else "the features cannot be told apart"
        fitted[rank < len(features)] = np.nan
        for name, values in zip(features, fitted.T, strict=True):
            estimate = resamples.estimate(values)
            reason = blank if np.isnan(estimate.value) else resamples.doubt(estimate) or None
            rows.append(
                {**key, "feature": name, **estimate.columns("coefficient"), "reason": reason}
            )
    names = ["system", "metric", "features", "feature", "coefficient", "n"]
    return pd.DataFrame(rows, columns=[*names, *intervals.columns("coefficient"), "reason"])
