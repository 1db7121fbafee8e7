"""The five sources of the cross-lingual transfer gap (Artetxe et al., section 4.2).

An accuracy is named `<training data>-<test data>`, where `src` is the English data, `tgt` its
translation into the target language, and `bt` that translation translated back into English.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pivotlab.classification.analysis.accuracy import Accuracies, accuracy
from pivotlab.core import intervals
from pivotlab.core.intervals import Array, Estimate
from pivotlab.core.languages import ENGLISH
from pivotlab.core.verdicts import holm, sign_verdict

SOURCES = ["mt_information", "mt_shift", "source_quality", "target_quality", "misalignment"]
_VALUES = [*SOURCES, "total"]
TESTS = [f"{source}_{column}" for column in ("p_adjusted", "verdict") for source in SOURCES]
GAP = ["task", "language", *_VALUES, "group", *intervals.columns(*_VALUES), *TESTS]
GAP_GROUPS = ["task", "group", *_VALUES, "languages", *intervals.columns(*_VALUES), *TESTS]


def sources(mono: Array, acc: Mapping[str, Array]) -> dict[str, Array]:
    """Split the gap into five sources, in accuracy points. They sum to it, and may be negative."""
    information = (acc["src-src"] - acc["bt-bt"]) / 2
    shift = (acc["bt-bt"] - acc["src-bt"]) / 2
    return {
        "mt_information": information,
        "mt_shift": shift,
        "source_quality": mono - acc["src-src"],
        "target_quality": acc["src-src"] - acc["tgt-tgt"] - information,
        "misalignment": acc["tgt-tgt"] - acc["src-tgt"] - shift,
        "total": mono - acc["src-tgt"],
    }


def by_source(predictions: pd.DataFrame) -> tuple[Accuracies, dict[str, dict[str, Array]]]:
    """Return one task's accuracies, and each language's gap sources as `Accuracies` vectors."""
    accuracies = Accuracies(predictions, ["role", "language", "method"])
    acc = accuracies.means("role", "language", "method")
    mono = acc.pop(("gap-monolingual", ENGLISH, "src-src"))

    by_language = {}
    for language in {code for _, code, _ in acc} - {ENGLISH}:
        needed = {
            method: vector
            for (_, code, method), vector in acc.items()
            if code in (ENGLISH, language)
        }
        by_language[language] = sources(mono, needed)
    return accuracies, by_language


def transfer_gap(
    predictions: pd.DataFrame, groups: Mapping[str, Sequence[str]]
) -> dict[str, pd.DataFrame]:
    """Return one task's gap by language and by group, Holm-correcting each row's five sources."""
    accuracies, vectors = by_source(predictions)
    task = predictions.task.iloc[0]

    def mean_over(codes: Sequence[str]) -> dict[str, object]:
        estimates = {}
        for name in _VALUES:
            mean = np.mean([vectors[code][name] for code in codes], axis=0)
            estimates[name] = accuracies.estimate(mean)
        if predictions.encoder.nunique() == 1:  # one encoder is both monolingual and multilingual
            estimates["source_quality"] = Estimate.zero()
        row: dict[str, object] = {}
        for name, estimate in estimates.items():
            row.update(estimate.columns(name))
        adjusted = holm([estimates[source].p() for source in SOURCES])
        for source, p_adjusted in zip(SOURCES, adjusted, strict=True):
            row[f"{source}_p_adjusted"] = p_adjusted
            row[f"{source}_verdict"] = sign_verdict(estimates[source].value, p_adjusted)
        return row

    by_language, by_group = [], []
    for group, codes in groups.items():
        key = {"task": task, "group": group}
        for code in codes:
            by_language.append({**key, "language": code, **mean_over([code])})
        if codes:
            by_group.append({**key, "languages": len(codes), **mean_over(codes)})
    return {
        "gap": pd.DataFrame(by_language, columns=GAP),
        "gap_groups": pd.DataFrame(by_group, columns=GAP_GROUPS),
        "gap_accuracy": accuracy(predictions),
    }
