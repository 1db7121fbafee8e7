"""The translation study's findings on each system, in its main metric."""

from collections.abc import Iterator

from pivotlab.core.controls import CONTROLS, COPY, UNRELATED
from pivotlab.core.verdicts import LEVEL
from pivotlab.report.results import Results, select
from pivotlab.report.wording import counted, interval, label, listed, number
from pivotlab.translation.analysis.variation import is_zero_shot
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET, lower_is_better

_CONTROLS = {COPY: "copying the source", UNRELATED: "unrelated lines of the target language"}
_GROUPS = ["supervised", "zero_shot"]


def systems(results: Results) -> Iterator[str]:
    for system in results["variation"].system.unique():
        scored = [metric for metric in results.metrics if system in results.systems(metric)]
        if system not in CONTROLS and scored:
            yield " ".join([*_quality(results, system, scored[0]), *_no_better(results, system)])
            if found := list(factors(results, system, scored[0])):
                yield " ".join(found)


def cautions(results: Results) -> Iterator[str]:
    """Name each system whose scores are partly those of text that it did not translate."""
    if "directions" not in results or "failed" not in results["directions"]:
        return
    failures = results["directions"].query("failed > 0")
    for system, rows in failures.groupby("system", sort=False):
        sentences = counted(int(rows.failed.sum()), "sentence")
        yield (
            f"Caution: {system} gave no translation for {sentences} in "
            f"{counted(len(rows), 'direction')}. Empty or untranslated lines were scored instead."
        )


def _quality(results: Results, system: str, metric: str) -> Iterator[str]:
    table = results.rows("variation", system=system, metric=metric)
    means = [
        f"{number(row, 'mean')} on {counted(row.n, f'{label(row.group)} direction')}"
        for row in table[table.group.isin(_GROUPS) & (table.n > 0)].itertuples()
    ]
    if not means:
        yield f"{system} has no mean, because the systems have no direction in common."
    elif results.directions_differ:
        yield f"In {label(metric)}, {system} averages {listed(means)} that the systems share."
    else:
        yield f"In {label(metric)}, {system} averages {listed(means)}."
    scores = select(results.scores, system=system, metric=metric)
    scores = scores[is_zero_shot(scores)].sort_values("score", kind="stable")
    if scores.score.nunique() > 1:
        ends = (f"{x.score:.1f} ({x.src}→{x.tgt})" for x in scores.iloc[[0, -1]].itertuples())
        yield f"Zero-shot scores run from {' to '.join(ends)}."
    for row in select(table, group="zero_shot").dropna(subset="over_unrelated").itertuples():
        lead = interval(row, "over_unrelated", "+")
        yield f"Their mean lead over {_CONTROLS[UNRELATED]} is {lead}."
    for row in results.rows("variation", system=system, metric=OFF_TARGET).itertuples():
        if row.group == "zero_shot" and row.n:
            yield f"{row.mean:.0f}% of its zero-shot output is in another language than the target."


def _no_better(results: Results, system: str) -> Iterator[str]:
    """Report where a lead over a control is not above zero, by its lower bound or else its mean."""
    table = results.rows("variation", system=system)
    table = table[table.group.isin(_GROUPS) & ~table.metric.map(lower_is_better)]
    for control, words in _CONTROLS.items():
        lost = table[table[f"over_{control}_low"].fillna(table[f"over_{control}"]) <= 0]
        if where := [f"{label(row.group)} {label(row.metric)}" for row in lost.itertuples()]:
            yield f"It is not shown to do better than {words} in {listed(where)}."


def factors(results: Results, system: str, metric: str, prefix: str = "") -> Iterator[str]:
    table = results.rows(f"{prefix}correlations", system=system, metric=metric)
    if not len(table) or table.pearson_low.isna().all():
        return
    clear = table[table.p_adjusted < LEVEL].sort_values("pearson", key=abs, ascending=False)
    if clear.empty:
        yield f"No factor goes clearly with the zero-shot scores of {system}."
        return
    rows = list(clear.itertuples())
    found = [f"the {label(x.feature)} at r = {interval(x, 'pearson')}" for x in rows]
    yield f"The zero-shot scores of {system} go clearly with {listed(found)}."
    for control, name in _CONTROLS.items():
        if shared := [row for row in rows if control in str(row.also_in)]:
            also = [f"the {label(x.feature)} (r = {getattr(x, control):.2f})" for x in shared]
            yield f"Caution: the scores for {name} also go with {listed(also)}."
    if clear.feature.isin(["src_to_en", "en_to_tgt"]).any():
        yield "English-centric and zero-shot scores share their test lines, and so their noise."
    fits = results.rows(f"{prefix}regressions", system=system, metric=metric, fit="held_out_target")
    for fit in fits.dropna(subset="r2").tail(1).itertuples() if len(fits) else []:
        yield f"On unseen targets, the largest regression has R² = {interval(fit, 'r2')}."
