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
from pivotlab.core.verdicts import holm

SOURCES = ["mt_information", "mt_shift", "source_quality", "target_quality", "misalignment"]
_VALUES = [*SOURCES, "total"]
TESTS = [f"{source}_p_adjusted" for source in SOURCES]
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

    def of(language: str) -> dict[str, Array]:
        own = {method: x for (_, code, method), x in acc.items() if code in (ENGLISH, language)}
        return sources(mono, own)

    return accuracies, {code: of(code) for code in {key[1] for key in acc} - {ENGLISH}}


def transfer_gap(
    predictions: pd.DataFrame, groups: Mapping[str, Sequence[str]]
) -> dict[str, pd.DataFrame]:
    """Return one task's gap by language and by group, Holm-correcting each row's five sources."""
    (accuracies, vectors), task = by_source(predictions), predictions.task.iloc[0]

    def mean(codes: Sequence[str]) -> dict[str, float]:
        means = {name: np.mean([vectors[x][name] for x in codes], axis=0) for name in _VALUES}
        found = {name: accuracies.estimate(vector) for name, vector in means.items()}
        if predictions.encoder.nunique() == 1:  # one encoder is both monolingual and multilingual
            found["source_quality"] = Estimate.zero()
        row = {x: y for name in _VALUES for x, y in found[name].columns(name).items()}
        return row | dict(zip(TESTS, holm([found[name].p() for name in SOURCES]), strict=True))

    by_language, by_group = [], []
    for group, codes in groups.items():
        key = {"task": task, "group": group}
        by_language += [key | {"language": code} | mean([code]) for code in codes]
        by_group += [key | {"languages": len(codes)} | mean(codes)] if codes else []
    return {
        "gap": pd.DataFrame(by_language, columns=GAP),
        "gap_groups": pd.DataFrame(by_group, columns=GAP_GROUPS),
        "gap_accuracy": accuracy(predictions),
    }
