"""Tests of the change in each figure between two runs, from their tables `left_out.csv`."""

import numpy as np
import pandas as pd

from pivotlab.core.intervals import SEEDS, Estimate, Variance, jackknife
from pivotlab.core.verdicts import LEVEL, UNCLEAR, holm

# The columns of `left_out.csv`, and the values of its column `source`.
LEFT_OUT = ["key", "value", "source", "units", "left_out"]
SCOPE = "scope"  # a row whose `units` name the directions or languages that the mean covers
LANGUAGES, LINES, EXAMPLES = "languages", "lines", "examples"  # with SEEDS, the sources of chance

COLUMNS = ["key", "before", "after", "change", "change_low", "change_high", "p", "covers_training"]

BEYOND_NOISE = "beyond noise"  # significant, by a test that covers every training that differs
THESE_RUNS = "these runs"  # significant, but another training seed alone could do the same
INCOMPARABLE = "incomparable"  # the two means cover different directions or languages

TRANSLATION = "translation."  # starts the keys of the translation study
_WITHOUT_TRANSLATION = ".zero-shot"  # ends the key of the strategy that needs no engine


def changes(before: pd.DataFrame, after: pd.DataFrame, covers_engine: bool = False) -> pd.DataFrame:
    """Test the change in each figure that both runs have. `with_verdicts` corrects the tests.

    The runs are paired by each source of chance whose units they share, such as the test lines.
    `covers_engine` says that the training of the classifiers' engine cannot explain a change:
    both runs used one model, or each gave every classifier seed a model of its own.
    """
    rows = []
    both = before.merge(after, on=["key", "source"], suffixes=("_before", "_after"))
    for column in ("units_before", "units_after", "left_out_before", "left_out_after"):
        both[column] = both[column].astype(object).fillna("")
    for key in both.key.unique():
        own = both[both.key == key]
        old, new = own.value_before.iloc[0], own.value_after.iloc[0]
        covered = own[own.source.isin([SCOPE, LANGUAGES])]
        if (covered.units_before != covered.units_after).any():
            rows.append((key, old, new, np.nan, np.nan, np.nan, np.nan, False))
            continue
        variances = _variances(own)
        seeds = {name.removeprefix(f"{SEEDS} ") for name in variances if name.startswith(SEEDS)}
        uses_engine = not key.startswith(TRANSLATION) and not key.endswith(_WITHOUT_TRANSLATION)
        seeds_varied = seeds in ({"paired"}, {"before", "after"})
        covers_training = seeds_varied and (covers_engine or not uses_engine)
        estimate = Estimate(new - old, variances)
        rows.append((key, old, new, new - old, *estimate.interval, estimate.p(), covers_training))
    return pd.DataFrame(rows, columns=COLUMNS)


def with_verdicts(tests: pd.DataFrame) -> pd.DataFrame:
    """Add each change's `verdict`, and its `p_adjusted` by Holm's correction over all the rows."""
    adjusted = holm(tests.p)
    verdicts = []
    for row, p_adjusted in zip(tests.itertuples(), adjusted, strict=True):
        if pd.isna(row.change):
            verdicts.append(INCOMPARABLE)
        elif p_adjusted < LEVEL:
            verdicts.append(BEYOND_NOISE if row.covers_training else THESE_RUNS)
        else:
            verdicts.append(UNCLEAR)
    return tests.assign(p_adjusted=adjusted, verdict=verdicts)


def seed_deviations(table: pd.DataFrame) -> dict[str, float]:
    """Return the standard deviation over training seeds of each figure that has several."""
    deviations = {}
    for row in table[table.source == SEEDS].dropna(subset="left_out").itertuples():
        left_out = np.array(str(row.left_out).split(), float)
        if len(left_out) > 1:  # a mean without one seed varies less, by the number of the others
            deviations[str(row.key)] = (len(left_out) - 1) * float(left_out.std(ddof=1))
    return deviations


def _variances(figure: pd.DataFrame) -> dict[str, Variance]:
    """Return the variance of a figure's change from each source that has several units."""
    variances = {}
    for row in figure.itertuples():
        old = np.array(str(row.left_out_before).split(), float)
        new = np.array(str(row.left_out_after).split(), float)
        is_paired = (
            row.units_before and row.units_before == row.units_after and len(old) == len(new)
        )
        parts = {"paired": new - old} if is_paired else {"before": old, "after": new}
        for name, values in parts.items():
            if len(values) > 1:
                variances[f"{row.source} {name}"] = jackknife(values)
    return variances
