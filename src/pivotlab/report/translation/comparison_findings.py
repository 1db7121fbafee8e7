"""The findings on which system is better than the baseline, where, and with what faults."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pivotlab.core.claims import TWO_RUNS
from pivotlab.core.controls import CONTROLS
from pivotlab.core.verdicts import BETTER, UNCLEAR, WORSE
from pivotlab.report.wording import Finding, chance, counted, from_into, label, listed, number
from pivotlab.translation.scoring.metrics.registry import METRICS, OFF_TARGET
from pivotlab.translation.shared_directions import directions_differ, on_shared_directions

_MAIN = ("comet", "chrf", "bleu")  # the first of these that has every direction leads
_FAULTS = {"empty": "are empty", "copied": "copy the source", "repeating": "repeat themselves"}
_NAMED = 3  # systems in one sentence
_FEWEST = 30  # lines in a range of lengths that a finding mentions


def overall(tests: pd.DataFrame) -> pd.DataFrame:
    """Keep each system's test over all its directions, for each metric."""
    return tests.drop_duplicates(["system", "metric"])


def main_metric(tests: pd.DataFrame) -> str:
    sizes = tests.metric.value_counts()
    return next(name for name in _MAIN if sizes.get(name) == sizes.max())


def mean_scores(directions: pd.DataFrame) -> pd.DataFrame:
    """Return each system's mean scores over the directions that all the systems have.

    If they share none, return each direction's own scores, with the columns src and tgt.
    """
    shared, metrics = on_shared_directions(directions), [*METRICS, OFF_TARGET]
    if shared.empty:
        return directions[["system", "src", "tgt", *metrics]].dropna(axis="columns", how="all")
    groups = shared.groupby("system", sort=False)
    means = groups[metrics].mean().dropna(axis="columns", how="all")
    if groups.size().max() > 1 or directions_differ(directions):
        means["directions"] = groups.size()
    return means.reset_index()


def comparison(tables: Mapping[str, pd.DataFrame]) -> list[Finding]:
    real = tables["directions"][~tables["directions"].system.isin(CONTROLS)]
    tests = tables.get("significance", pd.DataFrame())
    found: list[Finding] = []
    if directions_differ(real):
        found.append(_on_shared(real, main_metric(tests) if len(tests) else "chrf"))
    elif not len(tests):
        found += _alone(real)
    if len(tests):
        found += _ranking(tests, is_comparable=not directions_differ(real))
    if len(tests) and "lengths" in tables:
        found += _length(tables["lengths"], _ranked(tests).iloc[0])
    return found + list(_faults(real))


def _on_shared(scores: pd.DataFrame, metric: str) -> Finding:
    """Rank systems that entered different directions on those that they all entered."""
    means = mean_scores(scores)
    if "directions" not in means:
        text = "The systems have no direction in common, so they have no means and no ranking."
        return Finding(text, "scores")
    metric = metric if metric in means else "chrf"
    highest = means[means[metric] == means[metric].max()]
    return Finding(
        "The systems entered different directions, so their means cover only the "
        f"{counted(means.directions.iloc[0], 'direction')} that they share. There, "
        f"{_few(list(highest.system))} highest, with {means[metric].max():.1f} {label(metric)}.",
        "scores",
    )


def _ranked(tests: pd.DataFrame) -> pd.DataFrame:
    rows = overall(tests[tests.metric == main_metric(tests)])
    return rows.sort_values("difference", ascending=False, kind="stable")


def _length(lengths: pd.DataFrame, best: Any) -> Iterator[Finding]:
    """Say for which sentences the best system differs most from the baseline."""
    table = lengths[lengths.metric == "chrf"]
    ours, theirs = (
        table[table.system == x].set_index("words") for x in (best.system, best.baseline)
    )
    gains = (ours.score - theirs.score)[(ours.lines >= _FEWEST) & ours.lines.eq(theirs.lines)]
    if len(gains) > 1 and gains.any():
        words = gains.abs().idxmax()
        text = f"{best.system} differs most from {best.baseline} on sentences of {words} words"
        yield Finding(f"{text}, by {gains[words]:+z.1f} chrF++. That is not tested.", "lengths")


def _alone(scores: pd.DataFrame) -> Iterator[Finding]:
    for system, rows in list(scores.groupby("system", sort=False))[:_NAMED]:
        over = f", as the mean over {len(rows):,} directions" if len(rows) > 1 else ""
        means = f"{rows.chrf.mean():.1f} chrF++ and {rows.bleu.mean():.1f} BLEU"
        yield Finding(f"{system} scores {means}{over}.", "scores")


def _ranking(tests: pd.DataFrame, is_comparable: bool) -> Iterator[Finding]:
    """Word the tests. Leads over the baseline rank the systems only if `is_comparable`."""
    metric, whole = main_metric(tests), overall(tests)
    rows = _ranked(tests)
    best = rows.iloc[0]
    lead = _lead(best, is_highest=is_comparable and len(rows) > 1)
    if not is_comparable:
        lead = f"In the {counted(best.directions, 'direction')} that both have, {lead}"
    yield Finding(lead, "tests")
    if len(rows) > 1:
        words = {BETTER: "better than it", UNCLEAR: "too close to it to tell", WORSE: "worse"}
        parts = [
            f"{_few(list(x.system))} {y}"
            for key, y in words.items()
            if len(x := rows[rows.verdict == key])
        ]
        yield Finding(f"Against {best.baseline} on these test lines, {listed(parts)}.", "tests")
    others = whole[(whole.system == best.system) & ~whole.metric.isin([metric, OFF_TARGET])]
    if len(others):
        yield Finding(_agreement(best, others), "tests")
    single = tests[
        (tests.system == best.system) & (tests.metric == metric) & (tests.directions == 1)
    ]
    if len(single) > 1:
        yield Finding(_where(single), "directions")


def _lead(row: Any, is_highest: bool) -> str:
    if not row.difference:
        return f"{row.system} and {row.baseline} have the same {label(row.metric)}."
    higher, lower = row.system, row.baseline
    if row.difference < 0:
        higher, lower = lower, higher
    size = f"{number(row, 'difference').lstrip('-')} {label(row.metric)}"
    verb = "is highest," if is_highest else "is"
    over = " on average" if row.directions > 1 else ""
    verdict = chance(row.verdict != UNCLEAR, TWO_RUNS)
    return f"{higher} {verb} {size} above {lower}{over}, which {verdict}."


def _few(systems: list[str]) -> str:
    names = listed(systems) if len(systems) <= _NAMED else f"{len(systems)} systems"
    return f"{names} {'is' if len(systems) == 1 else 'are'}"


def _agreement(best: Any, others: pd.DataFrame) -> str:
    if (others.verdict == best.verdict).all():
        verb = "gives" if len(others) == 1 else "give"
        return (
            f"{listed(list(map(label, others.metric)))} {verb} the same verdict on {best.system}."
        )
    said = {BETTER: "finds it better", WORSE: "finds it worse", UNCLEAR: "cannot tell"}
    parts = [f"{label(row.metric)} {said[row.verdict]}" for row in (best, *others.itertuples())]
    return f"The metrics differ on {best.system}: {listed(parts)}."


def _where(rows: pd.DataFrame) -> str:
    counts, system = rows.verdict.value_counts(), rows.system.iloc[0]
    wins, losses = int(counts.get(BETTER, 0)), int(counts.get(WORSE, 0))
    if not wins + losses:
        return f"No single direction shows a clear difference between {system} and the baseline."
    clear = rows[rows.verdict == (WORSE if losses else BETTER)]
    row = clear.loc[clear.difference.abs().idxmax()]
    return (
        f"On these test lines, {system} is clearly better in {wins or 'none'} of the directions, "
        f"and worse in {losses or 'none'}. "
        f"It {'loses' if losses else 'gains'} most {from_into(row)}."
    )


def _faults(scores: pd.DataFrame) -> Iterator[Finding]:
    counts = scores.groupby("system", sort=False)[list(_FAULTS)].sum().stack()
    if not counts.max():
        yield Finding("No line of any system is empty or repeats itself.", "faults")
    else:
        system, fault = counts.idxmax()
        text = f"{system} has the commonest fault: lines that {_FAULTS[fault]}"
        yield Finding(f"{text}, {counts.max():,.0f} in all.", "faults")
