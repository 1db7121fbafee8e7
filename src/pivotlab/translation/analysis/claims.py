"""The main claims of Tan and Monz (2023), tested on the largest model, as in the paper.

A metric has a floor that differs by target language, and that floor alone makes the directions into
one target look alike. So the claims on what predicts a zero-shot score are tested on the lead over
the control `unrelated`, both in that score and in the English-centric ones.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pivotlab.core.claims import Claim, Evidence, verdicts
from pivotlab.core.controls import UNRELATED
from pivotlab.core.intervals import Array, Estimate
from pivotlab.core.published import figure
from pivotlab.core.verdicts import ONE_MODEL, TWO_RUNS
from pivotlab.translation.analysis.controls import Effect
from pivotlab.translation.analysis.factors import BLOCKS, correlation_effect
from pivotlab.translation.analysis.features import Background, Labels, Sample, samples
from pivotlab.translation.analysis.groups import group_effect
from pivotlab.translation.analysis.least_squares import Regression
from pivotlab.translation.analysis.off_target import LOW, with_rates
from pivotlab.translation.analysis.resamples import Resamples
from pivotlab.translation.analysis.variation import (
    beside,
    is_zero_shot,
    over_unrelated,
    with_controls,
)

_NAMES = {"bleu": "BLEU", "chrf": "chrF++", "spbleu": "spBLEU"}
_WEAK = 0.3  # a correlation smaller than this in absolute value counts as negligible


def translation_claims(
    scores: pd.DataFrame, background: Background, labels: Labels, parameters: Mapping[str, int]
) -> pd.DataFrame:
    """Return a verdict on each claim. `parameters` has the size of each from-scratch model."""
    by_size = sorted(parameters, key=parameters.__getitem__) or [scores.system.iloc[0]]
    model, scores = by_size[-1], background.training.mark(scores)

    def scores_of_model(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Sample]]:
        rows = with_controls(table)
        rows = rows[rows.system == model]
        return rows, {found.key["metric"]: found for found in samples(rows, background, labels)}

    words = background.training.group_names(model)
    supervised, zero_shot = words["supervised"], words["zero_shot"]
    zero_shot_directions = f"{zero_shot[0].upper()}{zero_shot[1:]} directions"
    own, raw = scores_of_model(scores)
    has_floor = UNRELATED in set(scores.system)
    own_leads, leads = scores_of_model(over_unrelated(scores)) if has_floor else (own, None)
    predictors = _Predictors(raw, leads)
    lead = f", as leads over {UNRELATED}" if has_floor else ""
    metric = "spbleu" if "spbleu" in raw else "chrf"
    name = _NAMES[metric] if metric == "spbleu" else f"{_NAMES[metric]} (published: spBLEU)"
    on_target = _on_target(own_leads)
    if has_floor:
        on_target = replace(on_target, raw=_on_target(own).estimate)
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
        measure = f"difference of the two correlations with {zero_shot} {name}{lead}"
        evidence = predictors.evidence(metric, _stronger_correlation, [first, second])
        return Claim(statement, measure, table_4(first) - table_4(second), evidence)

    def shared(statement: str, feature: str) -> Claim:
        same = figure("groups", feature=feature, statistic="same")
        other = figure("groups", feature=feature, statistic="different")
        own_metric, own_name = "bleu", "BLEU"
        if own_metric not in raw:
            own_metric, own_name = metric, f"{_NAMES[metric]} (published: BLEU)"
        evidence = predictors.evidence(own_metric, group_effect, [feature], feature)
        measure = f"{zero_shot} {own_name}, less that of other pairs{lead}"
        return Claim(statement, measure, same - other, evidence, feature=feature)

    claims = [
        Claim(
            f"{zero_shot_directions} score below {supervised} ones",
            f"mean chrF++, {supervised} less {zero_shot}",
            table_1("mean", "supervised") - table_1("mean", "zero_shot"),
            _between_groups(chrf, Resamples.mean, ~is_zero_shot(chrf)),
        ),
        Claim(
            f"{zero_shot_directions} vary more than {supervised} ones",
            f"coefficient of variation of chrF++, {zero_shot} less {supervised}",
            table_1("cv", "zero_shot") - table_1("cv", "supervised"),
            _between_groups(chrf, Resamples.cv, is_zero_shot(chrf)),
        ),
        Claim(
            f"A {zero_shot} score follows the score from English into its target",
            f"Pearson's r, in {name}{lead}",
            table_4("en_to_tgt"),
            predictors.evidence(metric, correlation_effect, ["en_to_tgt"], "en_to_tgt"),
            feature="en_to_tgt",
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
            f"{zero_shot} {_NAMES[metric]} for 0.1 more overlap, by regression{lead}",
            math.nan,
            predictors.evidence(
                metric, _last_slope, ["en_to_tgt", "src_to_en", "overlap"], "overlap"
            ),
            feature="overlap",
        ),
        shared("Languages of one family translate better into each other", "same_family"),
        shared("Languages of one script translate better into each other", "same_script"),
        Claim(
            f"Below {LOW}% off-target output, that rate does not explain the scores",
            f"Pearson's r of the rate and chrF++{lead}, within ±{_WEAK}",
            figure("off_target", metric="chrf", statistic="pearson"),
            on_target,
            margin=_WEAK,
        ),
        Claim(
            f"A larger model is better at {zero_shot} translation",
            f"mean {zero_shot} chrF++, largest model less smallest",
            table_1("mean", "zero_shot") - table_1("mean", "zero_shot", "mT-big"),
            size_effect,
        ),
    ]
    return verdicts("Tan and Monz", claims, model)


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


@dataclass(frozen=True)
class _Predictors:
    """A model's zero-shot directions with their features, by metric."""

    raw: dict[str, Sample]
    leads: dict[str, Sample] | None  # over `unrelated`, if that was scored

    def evidence(
        self, metric: str, measure: Callable[..., Effect], features: list[str], about: str = ""
    ) -> Evidence:
        """Measure an effect. If a control has it too, ours must be clearly larger to count.

        A control has it if this measure finds it there, or if the report cautions that the control
        shares the effect of the feature `about`.
        """
        sample = (self.leads or self.raw)[metric]
        lacking = [name for name in features if name not in sample.features]
        if lacking:
            reason = sample.omitted.get(lacking[0]) or sample.omitted["all"]
            return Evidence(None, f"It needs {lacking[0]}: {reason}.")
        resamples = Resamples(sample.having(*features))
        effect = measure(resamples, *features)
        found = _evidence(resamples, effect.estimate)
        if self.leads:
            raw = measure(Resamples(self.raw[metric].having(*features)), *features)
            found = replace(found, raw=raw.estimate)

        notes, confounded = [found.note], False
        for name in sorted({*effect.also_in, *self._cautioned(about, effect.estimate.value)}):
            if name in effect.controls:
                explains = not effect.exceeds(name)
                confounded |= explains
                ending = "and could explain it" if explains else "but too weakly to explain it"
                size = f"{effect.controls[name].value:z.2f} against {effect.estimate.value:z.2f}"
                notes.append(f"The control {name} has this effect too ({size}), {ending}.")
            elif name == UNRELATED and self.leads:
                notes.append(f"The control {name} has this effect too, and is subtracted.")
        return replace(found, note=" ".join(notes).strip(), confounded=confounded)

    def _cautioned(self, feature: str, value: float) -> set[str]:
        """Name the controls that share a feature's effect with this sign, in any raw metric."""
        names = set()
        for sample in self.raw.values():
            if feature in sample.features:
                resamples = Resamples(sample.having(feature))
                effects = [correlation_effect(resamples, feature)]
                if feature in BLOCKS["linguistic"]:
                    effects.append(group_effect(resamples, feature))
                for effect in effects:
                    if effect.estimate.value * value > 0:
                        names.update(effect.also_in)
        return names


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
