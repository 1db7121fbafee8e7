"""The findings on which system is better than the baseline, where, and with what faults."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.verdicts import BETTER, TWO_RUNS, UNCLEAR, WORSE
from pivotlab.report.results import first_row, select
from pivotlab.report.translation.comparison_ranks import (
    decimals_of,
    ranking_findings,
    unpaired_tests,
)
from pivotlab.report.wording import (
    Finding,
    chance,
    cite,
    cite_all,
    counted,
    from_into,
    label,
    listed,
    number,
)
from pivotlab.translation.scoring.metrics.registry import METRICS, OFF_TARGET
from pivotlab.translation.shared_directions import directions_differ, on_shared_directions

_MAIN = ("comet", "chrf", "bleu")  # the first of these that has every direction leads
_FAULTS = {"empty": "are empty", "copied": "copy the source", "repeating": "repeat themselves"}
_AGAINST = {BETTER: "better than {}", UNCLEAR: "too close to {} to tell", WORSE: "worse than {}"}
_NAMED = 3  # systems in one sentence
_FEWEST = 30  # lines in a range of lengths that a finding mentions


def overall(tests: pd.DataFrame) -> pd.DataFrame:
    """Keep each system's test over all its directions, for each metric."""
    return tests.drop_duplicates(["system", "metric"])


def main_metric(tests: pd.DataFrame) -> str:
    """Choose the metric that the findings quote."""
    sizes = tests.metric.value_counts()
    return next(name for name in _MAIN if sizes.get(name) == sizes.max())


def mean_scores(directions: pd.DataFrame) -> pd.DataFrame:
    """Return each system's mean scores over the directions that all the systems have.

    If they share none, return each direction's own scores, with the columns src and tgt.
    """
    metrics = [name for name in (*METRICS, OFF_TARGET) if name in directions]
    by_direction = directions.groupby(["system", "src", "tgt"], sort=False)  # over any seeds
    directions = by_direction[metrics].mean().reset_index()
    shared = on_shared_directions(directions)
    if shared.empty:
        return directions.dropna(axis="columns", how="all")
    groups = shared.groupby("system", sort=False)
    means = groups[metrics].mean().dropna(axis="columns", how="all")
    if groups.size().max() > 1 or directions_differ(directions):
        means["directions"] = groups.size()
    return means.reset_index()


def comparison(tables: Mapping[str, pd.DataFrame]) -> list[Finding]:
    """Return the findings of `score`. All of them lead, most useful first."""
    scores = tables["directions"][~tables["directions"].system.isin(CONTROLS)]
    tests = tables.get("significance", pd.DataFrame())
    found = []
    if directions_differ(scores):
        found.append(_on_shared(scores, main_metric(tests) if len(tests) else "chrf"))
    elif tests.empty:
        found += _alone(scores)
    found += ranking_findings(tables)
    found += unpaired_tests(tables)
    if len(tests):
        ranked = overall(select(tests, metric=main_metric(tests)))
        ranked = ranked.sort_values("difference", ascending=False, kind="stable")
        best = first_row(ranked)
        found.append(_lead(ranked, scores))
        found += _against_baseline(ranked)
        found += _other_metrics(tests, best)
        found += _single_directions(tests, best)
        if "lengths" in tables:
            found += _length(tables["lengths"], best)
    found.append(_faults(scores))
    return found


def _leading(evidence: str, text: str) -> Finding:
    """Start a leading finding with words that are no verdict."""
    finding = Finding(evidence, leads=True)
    finding.state(text)
    return finding


def _on_shared(scores: pd.DataFrame, metric: str) -> Finding:
    """Rank systems that entered different directions on those that they all entered."""
    means = mean_scores(scores)
    if "directions" not in means:
        text = "The systems have no direction in common, so each direction has its own ranking."
        return _leading("scores", text)
    if metric not in means:
        metric = "chrf"
    highest = means[means[metric] == means[metric].max()]
    return _leading(
        "scores",
        "The systems entered different directions, so their means cover only the "
        f"{counted(means.directions.iloc[0], 'direction')} that they share. There, "
        f"{_are(list(highest.system))} highest, with {means[metric].max():.1f} {label(metric)}.",
    )


def _alone(scores: pd.DataFrame) -> list[Finding]:
    """Give the scores of systems that are not tested against each other."""
    found = []
    for system, rows in list(scores.groupby("system", sort=False))[:_NAMED]:
        over = f", as the mean over {len(rows):,} directions" if len(rows) > 1 else ""
        means = f"{rows.chrf.mean():.1f} chrF++ and {rows.bleu.mean():.1f} BLEU"
        found.append(_leading("scores", f"{system} scores {means}{over}."))
    return found


def _lead(ranked: pd.DataFrame, scores: pd.DataFrame) -> Finding:
    """Word the largest lead over the baseline. Leads rank systems that have the same directions."""
    row = first_row(ranked)
    is_comparable = not directions_differ(scores)
    start = ""
    if not is_comparable:
        start = f"In the {counted(row.directions, 'direction')} that both have, "
    if not row.difference:
        text = f"{start}{row.system} and {row.baseline} have the same {label(row.metric)}."
        return _leading("tests", text)
    higher, lower = row.system, row.baseline
    if row.difference < 0:
        higher, lower = lower, higher
    digits = decimals_of(row.metric, scores[row.metric])
    points = number(row, "difference") if digits == 1 else f"{row.difference:.{digits}f}"
    size = f"{points.lstrip('-')} {label(row.metric)}"
    verb = "is highest," if is_comparable and len(ranked) > 1 else "is"
    over = " on average" if row.directions > 1 else ""
    finding = Finding("tests", leads=True)
    finding.state(
        f"{start}{higher} {verb} {size} above {lower}{over}, "
        f"which {chance(row.verdict, TWO_RUNS)}.",
        [cite("significance", row)],
    )
    return finding


def _against_baseline(ranked: pd.DataFrame) -> list[Finding]:
    """Sort several systems by their verdicts against the baseline."""
    if len(ranked) < 2:
        return []
    finding = Finding("tests", leads=True)
    for verdict, words in _AGAINST.items():
        rows = select(ranked, verdict=verdict)
        if len(rows):
            finding.state(
                f"{_are(list(rows.system))} {words.format(rows.baseline.iloc[0])}.",
                cite_all("significance", rows),
            )
    _limit_to_these_runs(finding, ranked)
    return [finding]


def _other_metrics(tests: pd.DataFrame, best: Any) -> list[Finding]:
    """Give the other metrics' verdicts on the best system."""
    others = select(overall(tests), system=best.system)
    others = others[~others.metric.isin([best.metric, OFF_TARGET])]
    if others.empty:
        return []
    agree = (others.verdict == best.verdict).all()
    finding = _leading("tests", f"The metrics {'agree' if agree else 'differ'} on {best.system}.")
    for verdict, words in _AGAINST.items():
        rows = select(others, verdict=verdict)
        if len(rows):
            metrics = listed([label(metric) for metric in rows.metric])
            finding.state(
                f"By {metrics}, it is {words.format(best.baseline)}.",
                cite_all("significance", rows),
            )
    _limit_to_these_runs(finding, others)
    return [finding]


def _single_directions(tests: pd.DataFrame, best: Any) -> list[Finding]:
    """Count the directions in which the best system wins and loses."""
    single = select(tests, system=best.system, metric=best.metric, directions=1)
    if len(single) < 2:
        return []
    finding = Finding("directions", leads=True)
    if (single.verdict == UNCLEAR).all():
        words = _AGAINST[UNCLEAR].format(best.baseline)
        finding.state(
            f"In each single direction, {best.system} is {words}.", cite_all("significance", single)
        )
    for verdict, verb in ((BETTER, "gains"), (WORSE, "drops")):
        rows = select(single, verdict=verdict)
        if len(rows):
            largest = rows.loc[rows.difference.abs().idxmax()]
            finding.state(
                f"{best.system} is {_AGAINST[verdict].format(best.baseline)} in {len(rows):,} of "
                f"the {len(single):,} directions. It {verb} most {from_into(largest)}.",
                cite_all("significance", rows),
            )
    _limit_to_these_runs(finding, single)
    return [finding]


def _limit_to_these_runs(finding: Finding, tests: pd.DataFrame) -> None:
    if (tests.verdict != UNCLEAR).any():
        finding.state(f"That holds {TWO_RUNS}.")


def _length(lengths: pd.DataFrame, best: Any) -> list[Finding]:
    """Say for which sentences the best system differs most from the baseline."""
    ours = select(lengths, metric="chrf", system=best.system).set_index("words")
    theirs = select(lengths, metric="chrf", system=best.baseline).set_index("words")
    gains = (ours.score - theirs.score)[(ours.lines >= _FEWEST) & ours.lines.eq(theirs.lines)]
    if len(gains) < 2 or not gains.any():
        return []
    words = gains.abs().idxmax()
    text = (
        f"{best.system} differs most from {best.baseline} on sentences of {words} words, by "
        f"{gains[words]:+z.1f} chrF++. That is not tested."
    )
    return [_leading("lengths", text)]


def _faults(scores: pd.DataFrame) -> Finding:
    counts = scores.groupby("system", sort=False)[list(_FAULTS)].sum().stack()
    if not counts.max():
        return _leading("faults", "No line of any system is empty or repeats itself.")
    system, fault = counts.idxmax()
    text = f"{system} has the commonest fault: lines that {_FAULTS[fault]}"
    return _leading("faults", f"{text}, {counts.max():,.0f} in all.")


def _are(systems: list[str]) -> str:
    """Start a sentence about systems, as in "a and b are" or "7 systems are"."""
    names = listed(systems) if len(systems) <= _NAMED else f"{len(systems)} systems"
    return f"{names} {'is' if len(systems) == 1 else 'are'}"
