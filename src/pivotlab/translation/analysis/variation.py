"""The mean and spread of translation quality over directions (Tan and Monz, Tables 1 and 3)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pivotlab.core import intervals
from pivotlab.core.controls import CONTROLS, UNRELATED
from pivotlab.core.intervals import NON_NEGATIVE, PERCENT, PLAIN, RATE, SPREAD, Scale
from pivotlab.core.languages import ENGLISH
from pivotlab.core.verdicts import lead_verdict
from pivotlab.translation.analysis.controls import scored_controls
from pivotlab.translation.analysis.resamples import BLOCKS, SEEDS, Resamples
from pivotlab.translation.analysis.training import TRAINED, is_non_english
from pivotlab.translation.scoring.metrics.registry import METRICS, OFF_TARGET, lower_is_better
from pivotlab.translation.shared_directions import directions_differ, on_shared_directions

KEYS = ["system", "src", "tgt"]
ANY = "any"  # in a tier column: all languages except English
COMPLETE = "all_"  # starts the name of a group that is not narrowed to the shared directions
LEADS = [f"over_{name}" for name in CONTROLS]


def long_form(
    directions: pd.DataFrame,
    metrics: Sequence[str] | None = None,
    blocks: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return one row per computed score, with the columns system, src, tgt, metric and score.

    Given `blocks`, the scores without each block of test lines, intervals cover test lines too.
    A system with several training seeds gets their mean, and intervals then cover the seeds.
    """
    scores = by_seed(directions, metrics)
    scores = _mean_over_seeds(scores) if scores.seed.nunique() > 1 else scores.drop(columns="seed")
    if blocks is None:
        return scores
    wide = blocks.groupby([*KEYS, "metric"], sort=False).mean()  # over the seeds
    if wide.size:
        arrays = pd.Series(list(wide.to_numpy(float)), wide.index, name=f"score{BLOCKS}")
        scores = scores.join(arrays, on=[*KEYS, "metric"])
    return scores


def by_seed(directions: pd.DataFrame, metrics: Sequence[str] | None = None) -> pd.DataFrame:
    """Return the long form with a row for each seed. A system without seeds has an empty one."""
    wanted = list(METRICS) if metrics is None else metrics
    present = [metric for metric in [*wanted, OFF_TARGET] if metric in directions]
    keys = directions.reindex(columns=[*KEYS, "seed"])
    scores = pd.concat(
        keys.assign(metric=metric, score=directions[metric].astype(float)) for metric in present
    )
    return scores.dropna(subset="score").reset_index(drop=True)


def _mean_over_seeds(scores: pd.DataFrame) -> pd.DataFrame:
    """Average each score over its seeds, and add the mean with each seed left out in turn."""
    keys = [*KEYS, "metric"]
    means = scores.groupby(keys, sort=False).score.mean().reset_index()
    seeded, arrays = scores[scores.seed.notna() & ~scores.system.isin(CONTROLS)], []
    for _, rows in seeded.groupby("system"):  # systems may differ in their seeds
        wide = rows.pivot(index=keys, columns="seed", values="score")
        wide = wide[wide.count(axis="columns") > 1]
        if len(wide):
            left_out = [wide.drop(columns=seed).mean(axis="columns") for seed in wide]
            arrays.append(pd.Series(list(np.column_stack(left_out)), wide.index))
    return means.join(pd.concat(arrays).rename(f"score{SEEDS}"), on=keys) if arrays else means


def seed_means(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each seed's mean in the supervised and the zero-shot directions of `by_seed`."""
    groups = {name: _by_side(scores)[name] for name in ("supervised", "zero_shot")}
    table = on_shared_directions(stacked(scores, groups), ["metric", "group"]).dropna(subset="seed")
    means = table.groupby(["system", "metric", "group", "seed"], sort=False).score.mean()
    return means.reset_index(name="mean").astype({"seed": int})


def beside(table: pd.DataFrame, name: str, scores: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    """Join other scores to a table as the column `name`, with their values in the resamples."""
    other = scores.set_index(on).filter(["score", f"score{BLOCKS}", f"score{SEEDS}"])
    return table.join(other.rename(columns=lambda column: column.replace("score", name)), on=on)


def with_controls(scores: pd.DataFrame) -> pd.DataFrame:
    """Add each control's score for the same direction and metric to the real systems' rows."""
    real = ~scores.system.isin(CONTROLS) & (scores.metric != OFF_TARGET)
    table = scores[real]
    for name in CONTROLS:
        table = beside(table, name, scores[scores.system == name], ["src", "tgt", "metric"])
    return pd.concat([table, scores[~real]]).sort_index()


def over_unrelated(scores: pd.DataFrame) -> pd.DataFrame:
    """Subtract the score of `unrelated` from the other systems', in every resample too."""
    others = scores[scores.system != UNRELATED]
    rates, quality = others[others.metric == OFF_TARGET], others[others.metric != OFF_TARGET]
    floors = scores[scores.system == UNRELATED]
    table = beside(quality, "floor", floors, ["src", "tgt", "metric"]).dropna(subset="floor")
    leads = table[quality.columns].assign(score=table.score - table.floor)
    for suffix in (BLOCKS, SEEDS):
        if f"score{suffix}" in table:
            floor = table[f"floor{suffix}"].astype(object).fillna(table.floor)
            pairs = zip(table[f"score{suffix}"], floor, strict=True)
            leads[f"score{suffix}"] = pd.Series([own - other for own, other in pairs], table.index)
    return pd.concat([leads, rates])


def is_zero_shot(scores: pd.DataFrame) -> pd.Series:
    """Say which rows are in the group `zero_shot`: by `Training.mark`, or else by English."""
    return ~scores[TRAINED] if TRAINED in scores else is_non_english(scores)


def groups_differ(scores: pd.DataFrame) -> bool:
    """Say whether the systems differ in their directions, or in which of those are zero-shot."""
    table = scores[KEYS].assign(zero_shot=is_zero_shot(scores))
    return directions_differ(table) or directions_differ(table, ["zero_shot"])


def stacked(scores: pd.DataFrame, groups: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Concatenate each group's rows, with its name in the column `group`. Groups may overlap."""
    return pd.concat([scores[rows].assign(group=name) for name, rows in groups.items()])


def summary(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return the mean, coefficient of variation and paired lead over each control, per `keys`.

    Rows that differ only in their system cover the same directions. If the systems share none,
    those rows have no figures and `n` is zero.
    """
    shared = on_shared_directions(scores, [key for key in keys if key != "system"])
    tables = dict(iter(shared.groupby(keys, sort=False)))
    rows = []
    for key in scores[keys].drop_duplicates().itertuples(index=False, name=None):
        figures = _figures(tables[key]) if key in tables else {"n": 0}
        rows.append(dict(zip(keys, key, strict=True), **figures))
    names = [*keys, "mean", "cv", "n", *intervals.columns("mean", "cv")]
    return pd.DataFrame(rows, columns=[*names, *LEADS, *intervals.columns(*LEADS)])


def _figures(table: pd.DataFrame) -> dict[str, float]:
    """Summarise one system's scores in one metric, over the directions in `table`."""
    resamples = Resamples(table)
    scores = resamples["score"]
    scale = RATE if table.metric.iloc[0] == OFF_TARGET else score_scale(table)
    mean = resamples.estimate(resamples.mean(scores), scale)
    spread = resamples.estimate(resamples.cv(scores), SPREAD)
    figures = {"n": len(table), **mean.columns("mean"), **spread.columns("cv")}
    for control in scored_controls(table):
        lead = resamples.estimate(resamples.mean(scores - resamples[control]))
        figures.update(lead.columns(f"over_{control}"))
    return figures


def score_scale(table: pd.DataFrame) -> Scale:
    """Return the scale that keeps a mean's interval within the range of its metric."""
    percent = [name for name, metric in METRICS.items() if metric.percent]
    if table.metric.isin(percent).all() and table.score.between(0, 100).all():
        return PERCENT
    return NON_NEGATIVE if table.score.min() >= 0 else PLAIN


def _by_side(scores: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "en_to_x": scores.src == ENGLISH,
        "x_to_en": scores.tgt == ENGLISH,
        "supervised": ~is_zero_shot(scores),
        "zero_shot": is_zero_shot(scores),
    }


def variation(scores: pd.DataFrame) -> pd.DataFrame:
    """Summarise each system on each group of directions, as far as the systems share them.

    If the systems' directions differ, those that have every direction also get a summary of all
    of them, in groups such as `all_zero_shot`.
    """
    parts = [stacked(scores, _by_side(scores))]
    for _, rows in scores.groupby("metric", sort=False):
        if groups_differ(rows):
            complete = _complete(rows)
            groups = {COMPLETE + name: chosen for name, chosen in _by_side(complete).items()}
            parts.append(stacked(complete, groups))
    table = summary(pd.concat(parts), ["system", "metric", "group"])
    for lead in LEADS:
        table[f"{lead}_verdict"] = _lead_verdicts(table, lead)
    return table


def _complete(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep the systems that have every direction, and the zero-shot ones of the first of them."""
    everything = len(scores.drop_duplicates(["src", "tgt"]))
    zero_shot = {}
    for system, rows in scores.groupby("system", sort=False):
        if len(rows) == everything:
            chosen = rows[is_zero_shot(rows)]
            zero_shot[system] = set(zip(chosen.src.tolist(), chosen.tgt.tolist(), strict=True))
    first = next((found for name, found in zero_shot.items() if name not in CONTROLS), None)
    return scores[scores.system.isin([name for name in zero_shot if zero_shot[name] == first])]


def _lead_verdicts(table: pd.DataFrame, lead: str) -> list[str | None]:
    """Judge each row's lead over a control. Where lower is better, a lead is below zero."""
    verdicts: list[str | None] = []
    columns = table[["metric", lead, *intervals.columns(lead)]]
    for metric, value, low, high in columns.itertuples(index=False):
        if pd.isna(value):
            verdicts.append(None)
        elif lower_is_better(metric):
            verdicts.append(lead_verdict(-value, -high))
        else:
            verdicts.append(lead_verdict(value, low))
    return verdicts


def by_tier(scores: pd.DataFrame, tiers: Mapping[str, str]) -> pd.DataFrame:
    """Return the mean score for each source and target tier, including `english` and `any`."""
    tier = {**tiers, ENGLISH: "english"}
    known = scores[scores.src.isin(tier) & scores.tgt.isin(tier)]
    table = known.assign(src_tier=known.src.map(tier), tgt_tier=known.tgt.map(tier))
    for side in ("src", "tgt"):
        table = pd.concat([table, table[table[side] != ENGLISH].assign(**{f"{side}_tier": ANY})])
    means = summary(table, ["system", "metric", "src_tier", "tgt_tier"])
    return means.drop(columns=["cv", *intervals.columns("cv")])


def by_language(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each language's mean score out of English, into English, and zero-shot either way."""
    groups = {name: rows for name, rows in _by_side(scores).items() if name != "supervised"}
    table = stacked(scores, groups)
    table = pd.concat([table.assign(language=table[side]) for side in ("src", "tgt")])
    keys = ["system", "metric", "group", "language"]
    shared = on_shared_directions(table[table.language != ENGLISH], keys[1:])
    grouped = shared.groupby(keys, sort=False).score
    return grouped.agg(mean="mean", n="size").reset_index()
