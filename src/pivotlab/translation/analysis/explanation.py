"""Builds the translation study's analysis tables from the scores of each direction."""

import pandas as pd

from pivotlab.core.languages import ENGLISH
from pivotlab.runtime.console import log
from pivotlab.translation.analysis.english_centric import english_centric
from pivotlab.translation.analysis.factors import coefficients, correlations, regressions
from pivotlab.translation.analysis.features import Background, Labels, Sample, samples
from pivotlab.translation.analysis.groups import group_tests
from pivotlab.translation.analysis.off_target import off_target_correlations
from pivotlab.translation.analysis.remedies import remedy_names, remedy_tables
from pivotlab.translation.analysis.resamples import BLOCKS, FEWEST
from pivotlab.translation.analysis.seen import by_seen
from pivotlab.translation.analysis.training import Training, is_listed, is_non_english
from pivotlab.translation.analysis.variation import (
    by_language,
    by_tier,
    groups_differ,
    is_zero_shot,
    variation,
    with_controls,
)
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET


def explanation(
    scores: pd.DataFrame,
    background: Background,
    labels: Labels,
    remedies: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """Return the analysis tables for long-form `scores`. `omitted` lists what was left out and why.

    The systems in `remedies`, except the baseline, get their own tables instead of the paper's.
    """
    training = _training(scores, background, remedies)
    further, scores = {}, with_controls(training.mark(scores))
    if remedies is not None:
        further = remedy_tables(scores, remedies, background, labels)
        scores = scores[~scores.system.isin(remedy_names(remedies))]
    if not is_zero_shot(scores).any() and not is_non_english(scores).all():
        further |= english_centric(scores, background, labels)
    seen_pairs = {system: training.directions[system] for system in background.seen_pairs}
    found = list(samples(scores, background, labels))
    omitted = _omitted(scores, background, found)
    for row in omitted.drop_duplicates(["factor", "reason"]).itertuples():
        log.info("Left out: %s (%s)", row.factor, row.reason)
    return {
        "variation": variation(scores),
        "tiers": by_tier(scores, background.tiers),
        "languages": by_language(scores),
        "correlations": correlations(found),
        "regressions": regressions(found),
        "coefficients": coefficients(found),
        "groups": group_tests(found),
        "off_target": off_target_correlations(scores),
        "seen": by_seen(scores, seen_pairs, background.unseen_languages),
        "trained_directions": training.table(),
        "omitted": omitted,
        **further,
    }


def _training(
    scores: pd.DataFrame, background: Background, remedies: pd.DataFrame | None
) -> Training:
    """Return what the systems were trained on. A remedy's directions go by its baseline's."""
    for system, pairs in background.seen_pairs.items():
        if not is_listed(scores[scores.system == system], pairs).any():
            log.warning("%s has no score in any direction that is listed as seen by it", system)
    directions = dict(background.training.directions)
    if remedies is not None:
        for system, baseline in zip(remedies.system, remedies.baseline, strict=True):
            if baseline in directions:
                directions[system] = directions[baseline]
    return Training(directions)


def _omitted(scores: pd.DataFrame, background: Background, found: list[Sample]) -> pd.DataFrame:
    """List what the analysis leaves out and why: first for all systems, then for each sample."""
    languages = {*scores.src.unique(), *scores.tgt.unique()} - {ENGLISH}
    without_tier = sorted(languages - set(background.tiers))
    reasons = {}
    if without_tier:
        reasons["tiers"] = "no training size"
        if len(without_tier) < len(languages):
            reasons["tiers"] += f" for {', '.join(without_tier)}"
    if background.too_small:
        reasons[", ".join(background.too_small)] = "too few training pairs for the factor analysis"
    if (is_zero_shot(scores) & ~is_non_english(scores)).any():
        reasons["zero-shot directions with English, from the factor analysis"] = (
            "its factors describe directions between other languages"
        )
    if groups_differ(scores):
        reasons["some directions, from the means"] = "not every system has them in that group"
    if OFF_TARGET not in set(scores.metric.unique()):
        reasons[OFF_TARGET] = "no off-target rates"
    if len(languages) < FEWEST:
        reasons["intervals"] = f"fewer than {FEWEST} languages besides English"
    elif f"score{BLOCKS}" not in scores:
        reasons["test lines in the intervals"] = "a table of scores does not have them"
    rows = [{"factor": factor, "reason": reason} for factor, reason in reasons.items()]
    for sample in found:
        for factor, reason in sample.omitted.items():
            rows.append({**sample.key, "factor": factor, "reason": reason})
    return pd.DataFrame(rows, columns=["system", "metric", "factor", "reason"])
