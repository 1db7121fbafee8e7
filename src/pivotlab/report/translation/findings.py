"""The translation study's findings: each system's means, and what predicts its scores."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pivotlab.core.controls import COPY, UNRELATED
from pivotlab.core.varieties import language_name, script_of
from pivotlab.core.verdicts import NOT_SHOWN, ONE_MODEL, UNCLEAR
from pivotlab.report.facts import RunFacts
from pivotlab.report.results import Results, anchor, first_row, select
from pivotlab.report.translation.evidence import (
    control_r,
    score_cell,
    shortfalls,
    shown_claim,
)
from pivotlab.report.wording import (
    INTERVAL,
    Finding,
    chance,
    cite,
    cite_all,
    counted,
    from_into,
    interval,
    label,
    listed,
    number,
)
from pivotlab.translation.analysis.variation import is_zero_shot
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET, lower_is_better

CONTROL_WORDS = {COPY: "copying the source", UNRELATED: "unrelated lines of the target language"}
_CHARACTER_METRICS = ("chrf", "chrf_plain")
_SIDES = {"en_to_x": "out of English", "x_to_en": "into English"}


def _score(results: Results, row: Any) -> str:
    return score_cell(results, row, "score").text


def means(results: Results, facts: RunFacts) -> list[Finding]:
    """Give each system's mean scores. The first system's lead, if they contrast its directions."""
    if not results.is_matrix and "english_centric" not in results:
        return []
    found: list[Finding] = []
    for system, metric in results.main_metrics.items():
        table = results.rows("variation", system=system, metric=metric)
        table = table[(table.n > 0) & table.group.isin(["zero_shot", "supervised", *_SIDES])]
        groups = {row.group: row for row in table.itertuples()}
        has_both = "zero_shot" in groups and "supervised" in groups
        finding = Finding("means" if results.is_matrix else "english")
        finding.leads = not found and (has_both or facts.command != "score")
        finding.state(_averages(results, system, metric, groups))
        if groups and results.directions_differ:
            finding.state("These are the directions that the systems share.")
        _add_seeds(finding, results, system, metric)
        _add_zero_shot_details(finding, results, system, metric)
        _add_missing_leads(finding, results, system)
        is_unknown = system not in results.training.directions
        if is_unknown and "zero_shot" in groups and facts.command in ("explain", "evaluate"):
            finding.detail(
                "Nothing says which directions it was trained on. To set apart those that it "
                "never saw, give --seen-pairs or --english-centric."
            )
        found.append(finding)
    return found


def _averages(results: Results, system: str, metric: str, groups: dict[str, Any]) -> str:
    """Word a system's means. `groups` has its row of `variation` for each group of directions."""
    name = f"system “{system}”"
    if not groups:
        return f"The {name} has no mean, because the systems have no direction in common."
    mean = {group: score_cell(results, row, "mean").text for group, row in groups.items()}
    if results.training.has_own_list(system):
        kinds = {"zero_shot": "zero-shot direction", "supervised": "supervised direction"}
        parts = [
            f"{mean[group]} over {counted(groups[group].n, kind)}"
            for group, kind in kinds.items()
            if group in groups
        ]
        if parts:
            return f"In {label(metric)}, the {name} averages {', against '.join(parts)}."
    if "zero_shot" not in groups:
        parts = [f"{mean[group]} {side}" for group, side in _SIDES.items() if group in groups]
        return f"In {label(metric)}, the {name} averages {listed(parts)}."
    row = groups["zero_shot"]
    text = (
        f"Between languages other than English, the {name} averages {mean['zero_shot']} "
        f"{label(metric)} over {counted(row.n, 'direction')}"
    )
    if "supervised" not in groups:
        return f"{text}."
    row = groups["supervised"]
    return f"{text}, against {mean['supervised']} over the {row.n:,} with English on one side."


def _add_seeds(finding: Finding, results: Results, system: str, metric: str) -> None:
    """Give the range of a system's means over its training seeds, if it has several."""
    table = select(results.seed_means, system=system, metric=metric)
    if table.empty:
        return
    group = "zero_shot" if "zero_shot" in set(table.group) else "supervised"
    rows = select(table, group=group).sort_values("mean").itertuples()
    means = [score_cell(results, row, "mean").text for row in rows]
    finding.state(
        f"That is the mean of {len(means)} training seeds, whose "
        f"{results.group_name(group, system)} scores run from {means[0]} to {means[-1]}."
    )


def _add_zero_shot_details(finding: Finding, results: Results, system: str, metric: str) -> None:
    scores = select(results.scores, system=system, metric=metric)
    scores = scores[is_zero_shot(scores)].sort_values("score", kind="stable")
    kind = results.group_name("zero_shot", system)
    if scores.score.nunique() > 1:
        lowest, highest = (
            f"{_score(results, row)} ({row.src}→{row.tgt})"
            for row in scores.iloc[[0, -1]].itertuples()
        )
        finding.detail(f"Its {kind} scores run from {lowest} to {highest}.")
    for row in results.rows("variation", system=system, group="zero_shot").itertuples():
        if row.metric == metric and pd.notna(row.over_unrelated):
            cell = score_cell(results, row, "over_unrelated", "+")
            lead = f"{cell.text} ({INTERVAL} {cell.small_print})" if cell.low else cell.text
            what = "difference from" if lower_is_better(metric) else "lead over"
            finding.detail(f"Its mean {kind} {what} {CONTROL_WORDS[UNRELATED]} is {lead}.")
        if row.metric == OFF_TARGET and row.n:
            finding.detail(f"{row.mean:.0f}% of its {kind} output is not in the target language.")


def _add_missing_leads(finding: Finding, results: Results, system: str) -> None:
    """Say where a system is not shown to lead a control that translates nothing."""
    table = results.rows("variation", system=system)
    table = table[table.group.isin(["supervised", "zero_shot"])]
    for control, words in CONTROL_WORDS.items():
        column = f"over_{control}_verdict"
        rows = table[table[column] == NOT_SHOWN]
        if len(rows):
            where = [
                f"{results.group_name(row.group, system)} {label(row.metric)}"
                for row in rows.itertuples()
            ]
            finding.detail(
                f"It is not shown to improve on {words} in {listed(where)}, because its lead, or "
                "a part of that lead's interval, is zero or less.",
                cite_all("variation", rows, column),
            )


def factors(results: Results) -> list[Finding]:
    """Say what each system's scores correlate with. The finding on the first system leads."""
    found: list[Finding] = []
    name = "english_correlations" if "english_centric" in results else "correlations"
    for system, metric in results.main_metrics.items():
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
    kind = results.group_name("zero_shot", system)
    scores = f"scores {_SIDES[strongest.group]}" if is_english else f"{kind} scores"
    scope = ONE_MODEL if results.seeds(system) == 1 else ""

    finding = Finding(anchor("symptom" if name == "remedy_correlations" else name, metric))
    finding.state(
        f"The {scores} of the system “{system}” correlate most strongly with the "
        f"{label(strongest.feature)}, at r = {number(strongest, 'pearson')}, "
        f"which {chance(strongest.verdict, scope)}.",
        [cite(name, strongest)],
    )
    if pd.notna(strongest.also_in):
        finding.state("But so do the scores of a control that translates nothing.")
    if strongest.verdict == UNCLEAR and pd.notna(strongest.reason):
        finding.state(f"There is no verdict on that r: {strongest.reason}.")
    if lower_is_better(metric):
        finding.state(f"In {label(metric)}, a higher score is a poorer translation.")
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
    _add_controls(finding, results, quoted)
    if any(row.feature in ("src_to_en", "en_to_tgt") for row in quoted):
        finding.detail(
            f"The scores with English and the {kind} ones share their test lines, and so their "
            "noise."
        )

    regressions = name.replace("correlations", "regressions")
    fits = results.rows(regressions, system=system, metric=metric, fit="held_out_target")
    if len(fits) and fits.r2.notna().any():
        r2 = interval(fits.dropna(subset="r2").iloc[-1], "r2")
        finding.detail(
            f"On target languages that it did not fit, the largest regression has R² = {r2}."
        )
    return finding


def _add_controls(finding: Finding, results: Results, rows: list[Any]) -> None:
    """Name the correlations that a control has too, and what a claim's test made of that."""
    for control, words in CONTROL_WORDS.items():
        shared = [control_r(row, control) for row in rows if control in str(row.also_in)]
        if shared:
            finding.detail(f"Caution: the scores for {words} also correlate with {listed(shared)}.")
    for row in rows:
        if pd.notna(row.also_in) and (note := shown_claim(results, row)):
            finding.detail(note)


def shortfall(results: Results) -> list[Finding]:
    """Name the language whose English-centric score is furthest short of its expected one."""
    if "english_centric" not in results:
        return []
    system, metric = next(iter(results.main_metrics.items()))
    table = shortfalls(results, system, metric)
    if table.empty:
        return []
    row = first_row(table)
    finding = Finding(anchor("shortfalls", metric), leads=True)
    finding.state(
        f"{language_name(row.language)} falls furthest short of what its data size predicts: "
        f"{_score(results, row)} {_SIDES[row.group]}, where "
        f"{score_cell(results, row, 'expected').text} is expected."
    )
    return [finding]


def extremes(results: Results, facts: RunFacts) -> list[Finding]:
    """Name the first system's weakest and strongest directions."""
    if not results.is_matrix or not results.main_metrics:
        return []
    system, metric = next(iter(results.main_metrics.items()))
    weakest, strongest = results.extremes(system, metric)
    if weakest.score == strongest.score:
        return []
    finding = Finding("extremes", leads=facts.command != "score")
    finding.state(
        f"The system “{system}” is weakest {from_into(weakest)}, with {_score(results, weakest)} "
        f"{label(metric)}. It is strongest {from_into(strongest)}, with "
        f"{_score(results, strongest)}."
    )
    return [finding]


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


def across_scripts(results: Results) -> Iterator[str]:
    """Warn that a metric on characters ranks targets by their script as well as by quality."""
    if "languages" not in results:  # the directions were not analysed
        return
    metrics = [name for name in results.metrics if name in _CHARACTER_METRICS]
    scripts = {script_of(code) for code in results.scores.tgt.unique()} - {""}
    if metrics and len(scripts) > 1:
        yield (
            f"Caution: {label(metrics[0])} is not comparable across scripts, and these targets are "
            f"written in {len(scripts)}. It counts characters, and a character holds more in some "
            f"scripts than in others.{_largest_falls(results, metrics[0])}"
        )


def _largest_falls(results: Results, metric: str) -> str:
    """Name the targets that rank furthest lower in `metric` than in spBLEU, if by a quarter."""
    system = next(iter(results.main_metrics), None)
    table = select(results.scores, system=system)
    wide = table.pivot(index=["src", "tgt"], columns="metric", values="score")
    both = wide.reindex(columns=[metric, "spbleu"]).dropna()
    ranks = both.groupby("tgt").mean().rank(ascending=False, method="min").astype(int)
    falls = (ranks[metric] - ranks.spbleu).nlargest(3)
    examples = [
        f"{language_name(code)} ({ranks[metric][code]} against {ranks.spbleu[code]})"
        for code in falls.index[falls > len(ranks) / 4]
    ]
    if not examples:
        return ""
    return (
        f" Of the {len(ranks)} targets of {system}, these lose the most places in {label(metric)}, "
        f"against their rank in spBLEU: {listed(examples)}."
    )
