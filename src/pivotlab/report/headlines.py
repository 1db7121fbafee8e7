"""The few findings that open a page, most useful first. The full ones follow further down."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pivotlab.core.claims import CONTRADICTED, SHOWN, TWO_RUNS
from pivotlab.core.controls import CONTROLS
from pivotlab.core.languages import ALL, ENGLISH, NON_ENGLISH
from pivotlab.core.varieties import language_name
from pivotlab.core.verdicts import BETTER, LEVEL, UNCLEAR, WORSE
from pivotlab.report.classification.findings import ADVICE, clear_losses
from pivotlab.report.facts import RunFacts
from pivotlab.report.results import Results, select
from pivotlab.report.translation.comparison_findings import comparison
from pivotlab.report.wording import Finding, chance, from_into, in_prose, label, listed, number
from pivotlab.translation.analysis.remedies import PIVOT
from pivotlab.translation.scoring.metrics.registry import lower_is_better

MOST = 5


def headlines(results: Results, facts: RunFacts) -> list[Finding]:
    if facts.command == "score":
        found = comparison(
            {x: results[x] for x in ("directions", "significance", "lengths") if x in results}
        )
        found += list(_zero_shot(results))
    elif facts.command == "compare":
        found = list(_choice(results, facts))
    else:
        steps = _zero_shot, _remedy, _strategy, _gap, _claims, _english_centric, _factor, _extremes
        found = [finding for step in steps for finding in step(results)]
    return found[:MOST]


def _system(results: Results) -> dict[str, str]:
    """Return the first real system and the main metric, or nothing without translations."""
    if "variation" not in results:
        return {}
    systems = [x for x in results.systems(results.metrics[0]) if x not in CONTROLS]
    return {"system": systems[0], "metric": results.metrics[0]} if systems else {}


def _zero_shot(results: Results) -> Iterator[Finding]:
    if not (key := _system(results)):
        return
    means = _means(results, key)
    if "zero_shot" in means and "supervised" in means:
        yield Finding(
            f"Between languages other than English, the system “{key['system']}” averages "
            f"{means['zero_shot']} {label(key['metric'])}, against {means['supervised']} with "
            f"English on one side{_on_shared(results, key)}.",
            "translation",
        )


def _means(results: Results, key: dict[str, str]) -> dict[str, str]:
    """Format a system's mean in each group of directions in which it has one."""
    table = select(results.widest_means(key["system"]), **key).dropna(subset="mean")
    return {row.group: number(row, "mean") for row in table.itertuples()}


def _on_shared(results: Results, key: dict[str, str]) -> str:
    """Say so if a system's means leave out directions that it has."""
    table = select(results.widest_means(key["system"]), **key)
    covered = table[table.group.isin(["supervised", "zero_shot"])].n.sum()
    if covered < len(select(results.scores, **key)):
        return ", in the directions that the systems share"
    return ""


def _remedy(results: Results) -> Iterator[Finding]:
    if "remedies" not in results or "significance" not in results:
        return
    metric = results.metrics[0]
    table = results.rows("remedies", metric=metric).dropna(subset="gain")
    rows = list(
        table[table.system != table.baseline].sort_values("gain", ascending=False).itertuples()
    )
    if not rows:
        return
    best = rows[0]
    tests = select(results["significance"], system=best.system, metric=metric)
    tests = tests[(tests.src != ENGLISH) & (tests.tgt != ENGLISH)]
    test = min(tests.itertuples(), key=lambda row: (row.src != NON_ENGLISH, row.src != ALL))
    # Only the remedies' pooled tests feed this finding, so only they are corrected together.
    is_clear = test.p * len(rows) < LEVEL and not best.gain_low <= 0 <= best.gain_high
    # A remedy that only decodes differently has the baseline's weights, and so the same seed.
    scope = TWO_RUNS if getattr(best, "updates", 0) else "for this model"
    text = (
        f"The best remedy is {in_prose(best.system)}. It changes the zero-shot score by "
        f"{number(best, 'gain', '+')} {label(metric)}, which {chance(is_clear, scope)}."
    )
    for row in (x for x in rows[1:2] if best.system == PIVOT and x.gain > 0):
        text += f" Next is {in_prose(row.system)}, with {number(row, 'gain', '+')}."
    yield Finding(text, "remedies")


def _classifier_scope(results: Results) -> str:
    """Limit a verdict on two classifiers to these runs, unless their seeds were varied."""
    if "accuracy" in results and results["accuracy"].seed.nunique() > 1:
        return ""
    return "on these test examples, for these two runs"


def _strategy(results: Results) -> Iterator[Finding]:
    """Name the best strategy on the task that tries the most."""
    if "methods" not in results:
        return
    table = results["methods"]
    table = table[~table.method.str.endswith("-official") & (table.role != "compared")]
    if len(table) < 2:
        return
    table = select(table, task=table.groupby("task", sort=False).size().idxmax())
    best, *others = table.sort_values("accuracy", ascending=False, kind="stable").itertuples()
    for other in sorted(others, key=lambda row: row.method != "zero-shot")[:1]:
        pair = {"task": best.task, "method": best.method, "encoder": best.encoder}
        pair |= {"baseline_method": other.method, "baseline_encoder": other.encoder}
        row = results.rows("differences", **pair).iloc[0]
        verdict = chance(row.verdict != UNCLEAR, _classifier_scope(results))
        yield Finding(
            f"The best strategy on the task “{best.task}” is {in_prose(best.method)}, with "
            f"{number(best, 'accuracy')}% right. That is {number(row, 'difference')} points above "
            f"{in_prose(other.method)}, which {verdict}.",
            "classification",
        )


def _gap(results: Results) -> Iterator[Finding]:
    """Give the largest transfer gap with its main cause, or for `diagnose` the three largest."""
    if "gap" not in results:
        return
    rows = results["gap"].sort_values("total", ascending=False, kind="stable")
    is_diagnosis = "methods" not in results
    for row in rows.head(3 if is_diagnosis else 1).itertuples():
        text = f"Going from English to {language_name(row.language)} costs a classifier "
        text += f"{number(row, 'total')} points on translated text."
        if not (causes := clear_losses(row)):
            yield Finding(f"{text} No single cause is clear.", "gap")
            continue
        text += f" The largest part, {number(row, causes[0])}, is from {ADVICE[causes[0]][0]}."
        yield Finding(text, "gap")
    if is_diagnosis and (causes := clear_losses(next(rows.itertuples()))):
        yield Finding(f"{ADVICE[causes[0]][1]}.", "gap")


def _claims(results: Results) -> Iterator[Finding]:
    if "claims" in results:
        counts = results["claims"].verdict.value_counts()
        yield Finding(
            f"Of the papers' main claims, this run shows {counts.get(SHOWN, 'none')} and "
            f"contradicts {counts.get(CONTRADICTED, 'none')}. It leaves the rest open.",
            "claims",
        )


def _factor(results: Results) -> Iterator[Finding]:
    key = _system(results)
    if not key or not len(table := results.rows("correlations", **key)):
        return
    row = table.loc[table.pearson.abs().fillna(0).idxmax()]
    if pd.notna(row.pearson):
        text = f"Zero-shot quality goes most closely with the {label(row.feature)}, "
        text += f"at r = {number(row, 'pearson')}"
        text += f", which {chance(row.p_adjusted < LEVEL)}."
        if pd.notna(row.also_in):
            text += " But so do the scores of a control that translates nothing."
        yield Finding(text, "metrics")


def _extremes(results: Results) -> Iterator[Finding]:
    if (key := _system(results)) and len(table := select(results.scores, **key)) > 1:
        ends = (table.loc[place] for place in (table.score.idxmax(), table.score.idxmin()))
        named = [f"{from_into(x)}, {x.score:.1f}" for x in ends]
        whose = f" of the system “{key['system']}”" if results.directions_differ else ""
        yield Finding(
            f"The highest {label(key['metric'])}{whose} is {named[0]}, and the lowest {named[1]}.",
            "explorer",
        )


def _english_centric(results: Results) -> Iterator[Finding]:
    if "english_centric" not in results or not (key := _system(results)):
        return
    words, metric = {"x_to_en": "into English", "en_to_x": "out of English"}, label(key["metric"])
    means = _means(results, key)
    if parts := [f"{mean} {words[group]}" for group, mean in means.items() if group in words]:
        text = f"In {metric}, the system “{key['system']}” averages {listed(parts)}"
        yield Finding(f"{text}{_on_shared(results, key)}.", "translation")
    tied = results.rows("english_correlations", **key)
    if len(tied) and len(tied := tied[tied.feature != "other_way"].dropna(subset="pearson")):
        row = tied.loc[tied.pearson.abs().idxmax()]
        yield Finding(
            f"Scores {words[row.group]} go most closely with the {label(row.feature)}, at r = "
            f"{number(row, 'pearson')}, which {chance(row.p_adjusted < LEVEL)}.",
            "english",
        )
    sign = -1 if lower_is_better(key["metric"]) else 1
    if len(table := results.rows("english_centric", **key).dropna(subset="expected")):
        row = table.loc[((table.score - table.expected) * sign).idxmin()]
        yield Finding(
            f"{language_name(row.language)} falls furthest short of what its data size predicts: "
            f"{row.score:.1f} {words[row.group]}, where {row.expected:.1f} is expected.",
            "english",
        )


def _choice(results: Results, facts: RunFacts) -> Iterator[Finding]:
    ranked, expected = (
        results.rows("ranking", language=ALL),
        results.rows("choice", language=ALL).iloc[0],
    )
    kept, first = str(facts.kept), ranked.iloc[0]
    yield Finding(
        f"{_capital(in_prose(kept))} is kept. "
        f"Expect it to get {number(expected, 'accuracy')}% of new texts right.",
        "kept",
    )
    if len(ranked) > 1:
        rivals = ranked[ranked.method == (kept if kept != first.method else "zero-shot")]
        row = next(pd.concat([rivals, ranked]).query("method != @first.method").itertuples())
        yield Finding(_first(first, row, facts, _classifier_scope(results)), "classification")
    if others := {code: x for code, x in facts.kept_by_language.items() if x != kept}:
        yield Finding(
            f"Another method is clearly better for "
            f"{listed(list(map(language_name, others)))}, and is used there.",
            "kept",
        )
    if "confusions" in results:
        row = results["confusions"].iloc[0]
        yield Finding(
            f"The commonest error takes “{row.label}” for “{row.prediction}”, {row.n} times.",
            "errors",
        )


def _first(first: Any, other: Any, facts: RunFacts, scope: str) -> str:
    side = "below" if other.difference > 0 else "above"
    text = (
        f"{_capital(in_prose(first.method))} ranks first, "
        f"{number(other, 'difference').lstrip('-')} points "
        f"{side} {in_prose(other.method)}, which {chance(other.verdict in (BETTER, WORSE), scope)}."
    )
    if first.method in facts.not_keepable:
        text += " It needs saved translations, so it cannot label new text."
    return text


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
