"""The translation study's findings: each system's means, the remedies, and what predicts scores."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pivotlab.core.controls import CONTROLS, COPY, UNRELATED
from pivotlab.core.varieties import language_name
from pivotlab.core.verdicts import NOT_SHOWN, ONE_MODEL, TWO_RUNS, UNCLEAR
from pivotlab.report.facts import RunFacts
from pivotlab.report.results import Results, first_row, select
from pivotlab.report.wording import (
    SIGNED,
    Finding,
    chance,
    cite,
    cite_all,
    counted,
    from_into,
    in_prose,
    interval,
    label,
    listed,
    number,
)
from pivotlab.translation.analysis.off_target import LOW
from pivotlab.translation.analysis.remedies import PIVOT
from pivotlab.translation.analysis.variation import is_zero_shot
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET, lower_is_better

_CONTROLS = {COPY: "copying the source", UNRELATED: "unrelated lines of the target language"}
_SIDES = {"en_to_x": "out of English", "x_to_en": "into English"}


def _systems(results: Results) -> list[tuple[str, str]]:
    """List the systems, without controls and remedies, each with the first metric that it has."""
    found = []
    for system in results["variation"].system.unique():
        metrics = [metric for metric in results.metrics if system in results.systems(metric)]
        if system not in CONTROLS and metrics:
            found.append((system, metrics[0]))
    return found


def means(results: Results, facts: RunFacts) -> list[Finding]:
    """Give each system's mean scores. The first system's lead, if they contrast its directions."""
    if not results.is_matrix and "english_centric" not in results:
        return []
    found: list[Finding] = []
    for system, metric in _systems(results):
        table = results.rows("variation", system=system, metric=metric)
        table = table[(table.n > 0) & table.group.isin(["zero_shot", "supervised", *_SIDES])]
        groups = {row.group: row for row in table.itertuples()}
        has_both = "zero_shot" in groups and "supervised" in groups
        finding = Finding("translation" if results.is_matrix else "english")
        finding.leads = not found and (has_both or facts.command != "score")
        finding.state(_averages(system, metric, groups))
        if groups and results.directions_differ:
            finding.state("These are the directions that the systems share.")
        _add_seeds(finding, results, system, metric)
        _add_zero_shot_details(finding, results, system, metric)
        _add_missing_leads(finding, results, system)
        found.append(finding)
    return found


def _averages(system: str, metric: str, groups: dict[str, Any]) -> str:
    """Word a system's means. `groups` has its row of `variation` for each group of directions."""
    name = f"system “{system}”"
    if not groups:
        return f"The {name} has no mean, because the systems have no direction in common."
    if "zero_shot" not in groups:
        parts = [
            f"{number(groups[group], 'mean')} {side}"
            for group, side in _SIDES.items()
            if group in groups
        ]
        return f"In {label(metric)}, the {name} averages {listed(parts)}."
    row = groups["zero_shot"]
    text = (
        f"Between languages other than English, the {name} averages {number(row, 'mean')} "
        f"{label(metric)} over {counted(row.n, 'direction')}"
    )
    if "supervised" not in groups:
        return f"{text}."
    row = groups["supervised"]
    return f"{text}, against {number(row, 'mean')} over the {row.n:,} with English on one side."


def _add_seeds(finding: Finding, results: Results, system: str, metric: str) -> None:
    """Give the range of a system's means over its training seeds, if it has several."""
    table = select(results.seed_means, system=system, metric=metric)
    if table.empty:
        return
    group = "zero_shot" if "zero_shot" in set(table.group) else "supervised"
    means = select(table, group=group)["mean"]
    finding.state(
        f"That is the mean of {len(means)} training seeds, whose {label(group)} scores run from "
        f"{means.min():.1f} to {means.max():.1f}."
    )


def _add_zero_shot_details(finding: Finding, results: Results, system: str, metric: str) -> None:
    scores = select(results.scores, system=system, metric=metric)
    scores = scores[is_zero_shot(scores)].sort_values("score", kind="stable")
    if scores.score.nunique() > 1:
        lowest, highest = scores.iloc[0], scores.iloc[-1]
        finding.detail(
            f"Its zero-shot scores run from {lowest.score:.1f} ({lowest.src}→{lowest.tgt}) to "
            f"{highest.score:.1f} ({highest.src}→{highest.tgt})."
        )
    for row in results.rows("variation", system=system, group="zero_shot").itertuples():
        if row.metric == metric and pd.notna(row.over_unrelated):
            lead = interval(row, "over_unrelated", "+")
            finding.detail(f"Its mean zero-shot lead over {_CONTROLS[UNRELATED]} is {lead}.")
        if row.metric == OFF_TARGET and row.n:
            finding.detail(
                f"{row.mean:.0f}% of its zero-shot output is not in the target language."
            )


def _add_missing_leads(finding: Finding, results: Results, system: str) -> None:
    """Say where a system is not shown to lead a control that translates nothing."""
    table = results.rows("variation", system=system)
    table = table[table.group.isin(["supervised", "zero_shot"])]
    for control, words in _CONTROLS.items():
        column = f"over_{control}_verdict"
        rows = table[table[column] == NOT_SHOWN]
        if len(rows):
            where = [f"{label(row.group)} {label(row.metric)}" for row in rows.itertuples()]
            finding.detail(
                f"It is not shown to score above {words} in {listed(where)}.",
                cite_all("variation", rows, column),
            )


def factors(results: Results) -> list[Finding]:
    """Say what each system's scores correlate with. The finding on the first system leads."""
    found: list[Finding] = []
    name = "english_correlations" if "english_centric" in results else "correlations"
    for system, metric in _systems(results):
        finding = correlations(results, name, system, metric)
        if finding:
            finding.leads = not found
            found.append(finding)
    return found


def correlations(results: Results, name: str, system: str, metric: str) -> Finding | None:
    """Word the table `name`: the strongest correlation, then the others that are significant."""
    table = results.rows(name, system=system, metric=metric)
    if table.empty:
        return None
    table = table[table.feature != "other_way"].dropna(subset="pearson")
    if table.empty:
        return None
    table = table.sort_values("pearson", key=abs, ascending=False, kind="stable")
    strongest, *others = table.itertuples()
    is_english = name == "english_correlations"
    scores = f"scores {_SIDES[strongest.group]}" if is_english else "zero-shot scores"
    scope = ONE_MODEL if results.seeds(system) == 1 else ""

    finding = Finding("english" if is_english else "metrics")
    finding.state(
        f"The {scores} of the system “{system}” correlate most strongly with the "
        f"{label(strongest.feature)}, at r = {number(strongest, 'pearson')}, "
        f"which {chance(strongest.verdict, scope)}.",
        [cite(name, strongest)],
    )
    if pd.notna(strongest.also_in):
        finding.state("But so do the scores of a control that translates nothing.")
    if pd.notna(strongest.pearson_low):
        finding.detail(f"That r is {interval(strongest, 'pearson')}.")

    others = [row for row in others if row.verdict != UNCLEAR]
    for row in others:
        scores = f"scores {_SIDES[row.group]}" if is_english else "scores"
        finding.detail(
            f"The {scores} also correlate with the {label(row.feature)}, at r = "
            f"{interval(row, 'pearson')}, which {chance(row.verdict, scope)}.",
            [cite(name, row)],
        )
    quoted = [strongest, *others]
    for control, words in _CONTROLS.items():
        shared = [
            f"the {label(row.feature)} (r = {getattr(row, control):.2f})"
            for row in quoted
            if control in str(row.also_in)
        ]
        if shared:
            finding.detail(f"Caution: the scores for {words} also correlate with {listed(shared)}.")
    if any(row.feature in ("src_to_en", "en_to_tgt") for row in quoted):
        finding.detail(
            "English-centric and zero-shot scores share their test lines, and so their noise."
        )

    regressions = name.replace("correlations", "regressions")
    fits = results.rows(regressions, system=system, metric=metric, fit="held_out_target")
    if len(fits) and fits.r2.notna().any():
        r2 = interval(fits.dropna(subset="r2").iloc[-1], "r2")
        finding.detail(
            f"On target languages that it did not fit, the largest regression has R² = {r2}."
        )
    return finding


def shortfall(results: Results) -> list[Finding]:
    """Name the language whose English-centric score is furthest below its expected one."""
    if "english_centric" not in results:
        return []
    system, metric = _systems(results)[0]
    table = results.rows("english_centric", system=system, metric=metric).dropna(subset="expected")
    if table.empty:
        return []
    excess = table.score - table.expected
    row = table.loc[excess.idxmax() if lower_is_better(metric) else excess.idxmin()]
    finding = Finding("english", leads=True)
    finding.state(
        f"{language_name(row.language)} falls furthest short of what its data size predicts: "
        f"{row.score:.1f} {_SIDES[row.group]}, where {row.expected:.1f} is expected."
    )
    return [finding]


def extremes(results: Results, facts: RunFacts) -> list[Finding]:
    """Name the first system's highest and lowest directions."""
    if not results.is_matrix or not _systems(results):
        return []
    system, metric = _systems(results)[0]
    table = select(results.scores, system=system, metric=metric)
    if len(table) < 2:
        return []
    highest, lowest = table.loc[table.score.idxmax()], table.loc[table.score.idxmin()]
    finding = Finding("explorer", leads=facts.command != "score")
    finding.state(
        f"The highest {label(metric)} of the system “{system}” is {highest.score:.1f}, "
        f"{from_into(highest)}. The lowest is {lowest.score:.1f}, {from_into(lowest)}."
    )
    return [finding]


def remedies(results: Results) -> list[Finding]:
    """Give each remedy's effect in the main metric. The one with the largest gain leads."""
    if "remedies" not in results:
        return []
    table = results.rows("remedies", metric=results.metrics[0]).dropna(subset="zero_shot")
    is_baseline = table.system == table.baseline
    ranked = table[~is_baseline].sort_values("gain", ascending=False, kind="stable")
    rows = list(ranked.itertuples())
    found = [_effect(results, row) for row in rows]

    if rows and pd.notna(rows[0].gain):
        found[0].leads = True
        if len(rows) > 1 and pd.notna(rows[1].gain):
            found[0].state(
                f"No remedy scores higher. Next is {in_prose(rows[1].system)}, with "
                f"{number(rows[1], 'gain', '+')}."
            )

    baseline = table[is_baseline].dropna(subset="off_target")
    rated = [row for row in rows if pd.notna(row.off_target)]
    if len(baseline) and rated:
        direct = [row for row in rated if row.system != PIVOT and row.off_target < LOW]
        lowest = min(direct or rated, key=lambda row: row.off_target)
        found += _symptom(results, first_row(baseline), lowest)
    return found


def _effect(results: Results, row: Any) -> Finding:
    """Word one remedy's row of `remedies`, with the verdict that `significance` has on its gain."""
    finding, remedy, metric = Finding("remedies"), in_prose(row.system), label(row.metric)
    score = number(row, "zero_shot")
    if pd.isna(row.gain):
        finding.state(f"With {remedy}, the zero-shot score is {score} {metric}.")
        return finding

    text = f"With {remedy}, the zero-shot score changes by {number(row, 'gain', '+')} {metric}"
    test = results.zero_shot_test(row.system, row.baseline, row.metric)
    if test is None:
        finding.state(f"{text}. That is not tested.")
    else:
        # A remedy that only decodes differently has the baseline's weights, and so the same seed.
        scope = TWO_RUNS if getattr(row, "updates", 0) else ONE_MODEL
        seeds = results.seeds(row.system)
        scope = "in these directions" if seeds > 1 else f"in these directions, {scope}"
        finding.state(f"{text}, which {chance(test.verdict, scope)}.", [cite("significance", test)])
        if test.verdict == UNCLEAR and pd.notna(test.p_adjusted):
            basis = counted(int(results["directions"].lines.max()), "line")
            if seeds > 1:
                basis += f" and {seeds} seeds"
            finding.state(
                f"The test rests on {basis}, and its p is {test.p_adjusted:.2f} after correction "
                "for all tests between systems."
            )

    gain = interval(row, "gain", "+")
    finding.detail(
        f"The system “{row.system}” scores {score}, a change of {gain} from “{row.baseline}”."
    )
    if pd.notna(row.over_unrelated):
        finding.detail(f"Its lead over {_CONTROLS[UNRELATED]} is {row.over_unrelated:{SIGNED}}.")
    if row.system != PIVOT:
        if row.gain > 0 and pd.notna(row.gap_closed):
            share = interval(row, "gap_closed", unit="%")
            finding.detail(f"It gains {share} of what pivoting through English gains.")
        change = interval(row, "supervised_change", "+")
        finding.detail(f"Supervised directions change by {change}.")
    return finding


def _symptom(results: Results, before: Any, after: Any) -> list[Finding]:
    """Report on Tan and Monz's view that directions differ even without off-target output."""
    finding, remedy = Finding("remedies"), in_prose(after.system)
    if after.off_target >= LOW:
        finding.state(
            f"No remedy brings off-target output below {LOW}%, so none tells whether directions "
            f"would still differ without it. The lowest rate is {after.off_target:.1f}%, with "
            f"{remedy}."
        )
        return [finding]
    finding.state(
        f"With {remedy}, {after.off_target:.1f}% of the zero-shot output is off target, against "
        f"{before.off_target:.1f}% without. The coefficient of variation of the directions' scores "
        f"goes from {before.cv:.2f} to {after.cv:.2f}, a change of "
        f"{interval(after, 'cv_change', '+')}."
    )
    remaining = correlations(results, "remedy_correlations", after.system, after.metric)
    return [finding, remaining] if remaining else [finding]


def cautions(results: Results) -> Iterator[str]:
    """Name each system whose scores are partly those of text that it did not translate."""
    if "directions" not in results or "failed" not in results["directions"]:
        return
    failures = results["directions"].query("failed > 0")
    for system, rows in failures.groupby("system", sort=False):
        sentences = counted(int(rows.failed.sum()), "sentence")
        directions = counted(len(rows.drop_duplicates(["src", "tgt"])), "direction")
        yield (
            f"Caution: {system} gave no translation for {sentences} in "
            f"{directions}. Empty or untranslated lines were scored instead."
        )
