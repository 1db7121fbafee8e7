"""The main claims of Tan and Monz (2023), tested on the largest model, as in the paper."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pivotlab.core.claims import Claim, Evidence, verdicts
from pivotlab.core.intervals import Array, Estimate
from pivotlab.core.published import figure
from pivotlab.core.verdicts import LEVEL, ONE_MODEL, TWO_RUNS
from pivotlab.translation.analysis.controls import Effect
from pivotlab.translation.analysis.factors import correlation_effect
from pivotlab.translation.analysis.features import Background, Labels, Sample, samples
from pivotlab.translation.analysis.groups import group_effect
from pivotlab.translation.analysis.least_squares import Regression
from pivotlab.translation.analysis.off_target import LOW, with_rates
from pivotlab.translation.analysis.resamples import Resamples
from pivotlab.translation.analysis.variation import beside, is_zero_shot, with_controls

_NAMES = {"bleu": "BLEU", "chrf": "chrF++", "spbleu": "spBLEU"}
_WEAK = 0.3  # a correlation smaller than this in absolute value counts as negligible


def translation_claims(
    scores: pd.DataFrame, background: Background, labels: Labels, parameters: Mapping[str, int]
) -> pd.DataFrame:
    """Return a verdict on each claim. `parameters` has the size of each from-scratch model."""
    by_size = sorted(parameters, key=parameters.__getitem__) or [scores.system.iloc[0]]
    scores = with_controls(scores)
    own = scores[scores.system == by_size[-1]]
    found = {sample.key["metric"]: sample for sample in samples(own, background, labels)}
    metric = "spbleu" if "spbleu" in found else "chrf"
    name = _NAMES[metric] if metric == "spbleu" else f"{_NAMES[metric]} (published: spBLEU)"
    chrf = own[own.metric == "chrf"]
    if len(set(parameters.values())) > 1:
        size_effect = _larger(chrf, scores[scores.system == by_size[0]])
    else:
        size_effect = Evidence(None, "It needs two models of different sizes.")

    def table_1(statistic: str, group: str, system: str = "mT-large") -> float:
        return figure("variation", system=system, metric="chrf", group=group, statistic=statistic)

    def table_4(feature: str) -> float:
        return figure("correlations", feature=feature, statistic="pearson")

    def stronger(statement: str, first: str, second: str) -> Claim:
        measure = f"difference of the two correlations with zero-shot {name}"
        evidence = _controlled(found[metric], _stronger_correlation, first, second)
        return Claim(statement, measure, table_4(first) - table_4(second), evidence)

    def shared(statement: str, feature: str) -> Claim:
        same = figure("groups", feature=feature, statistic="same")
        other = figure("groups", feature=feature, statistic="different")
        evidence = _controlled(found["bleu"], group_effect, feature)
        return Claim(statement, "zero-shot BLEU, less that of other pairs", same - other, evidence)

    claims = [
        Claim(
            "Zero-shot directions score below supervised ones",
            "mean chrF++, supervised less zero-shot",
            table_1("mean", "supervised") - table_1("mean", "zero_shot"),
            _between_groups(chrf, Resamples.mean, ~is_zero_shot(chrf)),
        ),
        Claim(
            "Zero-shot directions vary more than supervised ones",
            "coefficient of variation of chrF++, zero-shot less supervised",
            table_1("cv", "zero_shot") - table_1("cv", "supervised"),
            _between_groups(chrf, Resamples.cv, is_zero_shot(chrf)),
        ),
        Claim(
            "A zero-shot score follows the score from English into its target",
            f"Pearson's r, in {name}",
            table_4("en_to_tgt"),
            _controlled(found[metric], correlation_effect, "en_to_tgt"),
        ),
        stronger(
            "The target's English-centric score matters more than the source's",
            "en_to_tgt",
            "src_to_en",
        ),
        stronger("The target's data size matters more than the source's", "tgt_size", "src_size"),
        stronger("The target's score says more than its data size does", "en_to_tgt", "tgt_size"),
        Claim(
            "Vocabulary overlap helps, beyond what the English-centric scores explain",
            f"zero-shot {_NAMES[metric]} for 0.1 more overlap, by regression",
            math.nan,
            _controlled(found[metric], _last_slope, "en_to_tgt", "src_to_en", "overlap"),
        ),
        shared("Languages of one family translate better into each other", "same_family"),
        shared("Languages of one script translate better into each other", "same_script"),
        Claim(
            f"Below {LOW}% off-target output, that rate does not explain the scores",
            f"Pearson's r of the rate and chrF++, within ±{_WEAK}",
            figure("off_target", metric="chrf", statistic="pearson"),
            _on_target(own),
            margin=_WEAK,
        ),
        Claim(
            "A larger model is better at zero-shot translation",
            "mean zero-shot chrF++, largest model less smallest",
            table_1("mean", "zero_shot") - table_1("mean", "zero_shot", "mT-big"),
            size_effect,
        ),
    ]
    return verdicts("Tan and Monz", claims)


def _evidence(resamples: Resamples, estimate: Estimate) -> Evidence:
    if math.isnan(estimate.value):
        return Evidence(estimate, "The directions are too few, or do not differ.")
    doubt = resamples.doubt(estimate)
    return Evidence(estimate, f"There is {doubt}." if doubt else "", scope=_scope(resamples))


def _scope(resamples: Resamples) -> str:
    return "" if resamples.seeds else ONE_MODEL


def _between_groups(
    table: pd.DataFrame, statistic: Callable[[Resamples, Array], Array], first: pd.Series
) -> Evidence:
    """Measure a statistic in the directions that `first` marks, less that in the others."""
    resamples = Resamples(table)
    inside, outside = (np.where(rows, resamples["score"], np.nan) for rows in (first, ~first))
    difference = statistic(resamples, inside) - statistic(resamples, outside)
    return _evidence(resamples, resamples.estimate(difference))


def _controlled(sample: Sample, measure: Callable[..., Effect], *features: str) -> Evidence:
    """Measure an effect. If a control system shows it too, ours must be clearly larger to count."""
    lacking = [name for name in features if name not in sample.features]
    if lacking:
        reason = sample.omitted.get(lacking[0]) or sample.omitted["all"]
        return Evidence(None, f"It needs {lacking[0]}: {reason}.")
    resamples = Resamples(sample.having(*features))
    effect = measure(resamples, *features)
    if not effect.also_in:
        return _evidence(resamples, effect.estimate)
    leads = (effect.beyond[name] for name in effect.also_in)
    exceeds = all(lead.value * effect.estimate.value > 0 and lead.p() < LEVEL for lead in leads)
    controls = " and ".join(
        f"{name} ({effect.controls[name].value:z.2f})" for name in effect.also_in
    )
    note = f"The effect is also there for {controls}, "
    note += "but ours is clearly larger." if exceeds else "and ours is not clearly larger."
    return Evidence(effect.estimate, note, confounded=not exceeds, scope=_scope(resamples))


def _stronger_correlation(resamples: Resamples, first: str, second: str) -> Effect:
    """Measure how much more the scores correlate with one feature than with another."""
    one, other = resamples[first], resamples[second]

    def difference(scores: Array) -> Array:
        return resamples.pearson(one, scores) - resamples.pearson(other, scores)

    return Effect.measure(resamples, difference)


def _last_slope(resamples: Resamples, *features: str) -> Effect:
    """Measure what 0.1 more of the last feature adds, in a regression on all the features."""

    def slope(scores: Array) -> Array:
        slopes, _ = Regression(resamples, list(features), scores).slopes()
        return 0.1 * slopes[:, -1]

    return Effect.measure(resamples, slope)


def _on_target(scores: pd.DataFrame) -> Evidence:
    """Correlate chrF++ with the off-target rate, in the directions where that rate is low."""
    rated = with_rates(scores)
    if rated.empty:
        return Evidence(None, "It needs off-target rates.")
    resamples = Resamples(rated[(rated.metric == "chrf") & (rated.rate < LOW)])
    found = _evidence(resamples, resamples.correlation("rate", "score")["pearson"])
    count = f"Directions below {LOW}%: {len(resamples.table):,}."
    return replace(found, note=f"{count} {found.note}".strip())


def _larger(largest: pd.DataFrame, smallest: pd.DataFrame) -> Evidence:
    """Compare two models. If each was trained only once, no difference is a verdict."""
    table = beside(largest[is_zero_shot(largest)], "smallest", smallest, ["src", "tgt", "metric"])
    resamples = Resamples(table)
    difference = resamples.mean(resamples["score"] - resamples["smallest"])
    found = _evidence(resamples, resamples.estimate(difference))
    if resamples.seeds:
        return found
    note = f"The figure holds {TWO_RUNS}: the seed was not varied."
    return Evidence(found.estimate, f"{note} {found.note}".strip(), confounded=True)
