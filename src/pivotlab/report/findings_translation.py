"""What the translation study's tables say of each system, in its main metric."""

from collections.abc import Iterator

from pivotlab.analysis.variation import OFF_TARGET, is_zero_shot
from pivotlab.report.results import COPY, Results, select
from pivotlab.report.wording import interval, label, listed


def systems(results: Results) -> Iterator[str]:
    for system in results["variation"].system.unique():
        scored = [metric for metric in results.metrics if system in results.systems(metric)]
        if system != COPY and scored:
            yield " ".join([*_quality(results, system, scored[0]), *_against_copy(results, system)])
            if found := list(factors(results, system, scored[0])):
                yield " ".join(found)


def _quality(results: Results, system: str, metric: str) -> Iterator[str]:
    table = results.rows("variation", system=system, metric=metric)
    means = [
        f"{row.mean:.1f} on {row.n:,} {label(row.group)} direction{'s' * (row.n > 1)}"
        for row in table[table.group.isin(["supervised", "zero_shot"])].itertuples()
    ]
    yield f"In {label(metric)}, {system} averages {listed(means)}."
    scores = select(results.scores, system=system, metric=metric)
    scores = scores[is_zero_shot(scores)].sort_values("score", kind="stable")
    if scores.score.nunique() > 1:
        ends = (f"{x.score:.1f} ({x.src}→{x.tgt})" for x in scores.iloc[[0, -1]].itertuples())
        yield f"Zero-shot scores run from {' to '.join(ends)}."
    for row in results.rows("variation", system=system, metric=OFF_TARGET).itertuples():
        if row.group == "zero_shot":
            yield f"{row.mean:.0f}% of its zero-shot output is in another language than the target."


def _against_copy(results: Results, system: str) -> Iterator[str]:
    scores = results.scores[results.scores.metric != OFF_TARGET]
    both = select(scores, system=system).merge(
        select(scores, system=COPY), on=["src", "tgt", "metric"]
    )
    groups = both.assign(group=is_zero_shot(both).map({True: "zero-shot", False: "supervised"}))
    means = groups.groupby(["group", "metric"], sort=False)[["score_x", "score_y"]].mean()
    if lost := [f"{x} {label(y)}" for x, y in means.index[means.score_x <= means.score_y]]:
        yield f"It does no better than copying the source in {listed(lost)}."


def factors(results: Results, system: str, metric: str, prefix: str = "") -> Iterator[str]:
    table = results.rows(f"{prefix}correlations", system=system, metric=metric)
    if not len(table) or table.pearson_low.isna().all():
        return
    clear = table[table.pearson_low * table.pearson_high > 0]
    if clear.empty:
        yield f"No factor goes clearly with the zero-shot scores of {system}."
        return
    row = clear.loc[clear.pearson.abs().idxmax()]
    yield (
        f"The zero-shot scores of {system} go most closely with the {label(row.feature)}: "
        f"Pearson's r is {interval(row, 'pearson', 'z.2f')}."
    )
    fits = results.rows(f"{prefix}regressions", system=system, metric=metric, fit="held_out_target")
    for fit in fits.dropna(subset="r2").tail(1).itertuples() if len(fits) else []:
        share = f"{100 * fit.r2:.0f}%" if fit.r2 > 0 else "none"
        yield f"The largest regression explains {share} of their variation on unseen targets."
