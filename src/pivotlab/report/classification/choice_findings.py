"""The findings of `compare`: what was kept and why, what to expect of it, and where it errs."""

from dataclasses import replace
from typing import Any

from pivotlab.classification.analysis.choice import ALL
from pivotlab.classification.methods import EXISTING, Method
from pivotlab.core.varieties import language_name
from pivotlab.core.verdicts import BETTER, NOT_SHOWN, UNCLEAR, WORSE
from pivotlab.report.facts import RunFacts
from pivotlab.report.results import Results, first_row, select
from pivotlab.report.wording import (
    SIGNED,
    Finding,
    chance,
    cite,
    cite_all,
    counted,
    in_prose,
    interval,
    label,
    listed,
    number,
    points_from,
    reasons_unclear,
    why_unclear,
)

_NAMED = 3  # labels that a sentence names
_THRESHOLD = 0.7  # the --min-probability whose effect is quoted
_AGAINST_FIRST = {  # by the verdict on another method
    WORSE: "It beats {}.",
    UNCLEAR: "The data cannot tell it from {}.",
    BETTER: "On the test data it loses to {}.",
}


def choice(results: Results, facts: RunFacts) -> list[Finding]:
    """Return the findings, of which the first is on the kept method."""
    found = [
        _kept(results, facts),
        _ranking(results, facts),
        _departures(results),
        _labelled_rows(results, facts),
        _errors(results),
        _untested_labels(results),
        _threshold(results),
        finetuning(facts),
    ]
    return [finding for finding in found if finding]


def _kept(results: Results, facts: RunFacts) -> Finding:
    ranked, method = results.rows("ranking", language=ALL), str(facts.kept)
    kept = first_row(select(ranked, method=method))
    expected = first_row(results.rows("choice", language=ALL))

    finding = Finding("kept", leads=True)
    meaning = f": {in_prose(method)}" if in_prose(method) != method else ""
    finding.state(f"The method {method} is kept{meaning}.")
    finding.state(f"Expect {number(expected, 'accuracy')}% of new texts to get the right label.")
    if expected.majority_verdict == NOT_SHOWN:
        finding.state(
            f"That is not shown to be above the {kept.majority:.1f}% of always giving the "
            "commonest label. Check the labels, or add training examples.",
            [cite("choice", expected, "majority_verdict")],
        )

    data = "test data" if facts.dev else "examples that did not make the choice"
    scores = f"an accuracy of {interval(expected, 'accuracy', unit='%')}"
    if "classes" in results:
        scores += f" and a macro-F1 of {expected.macro_f1:.1f}"
    finding.detail(f"On the {data}, it has {scores}.")
    finding.detail(f"It takes {_seconds(kept)} for 1,000 predictions.")

    data = "dev data" if facts.dev else "data"
    first = first_row(ranked).method
    if facts.asked:
        finding.detail("It is kept because you asked for it.")
    elif len(ranked) == 1:
        finding.detail("It is the only method that ran.")
    elif expected.verdict == UNCLEAR:
        rival = first_row(select(ranked, method=expected.rival))
        finding.detail(
            f"It is kept because the {data} cannot tell it from {rival.method}, which takes "
            f"{_seconds(rival)}.",
            [cite("choice", expected)],
        )
        finding.detail(
            f"Their difference there is {interval(expected, 'rival_difference', '+', ' points')}, "
            f"and {why_unclear(expected, 'rival_difference')}."
        )
    else:
        among = "" if first == method else ", among the methods that can be kept"
        metric = label(str(facts.rank_by))
        finding.detail(f"It is kept because it has the highest {metric} on the {data}{among}.")
    if not facts.asked and first in facts.not_keepable:
        finding.detail(f"{first} has no translations of new text, and so cannot be kept.")
    return finding


def _ranking(results: Results, facts: RunFacts) -> Finding | None:
    """Set the top-ranked method against one rival, and then against each of the others."""
    ranked = results.rows("ranking", language=ALL)
    if len(ranked) < 2:
        return None
    first, others = first_row(ranked), ranked.iloc[1:]
    wanted = select(others, method=facts.kept)
    if facts.kept == first.method:
        wanted = select(others, strategy="zero-shot")
    rival = first_row(wanted if len(wanted) else others)
    scope, metric = results.seed_scope("accuracy"), str(facts.rank_by)

    finding = Finding("ranking", leads=True)
    score = f"{label(metric)} {getattr(first, metric):.1f}"
    if facts.dev:
        finding.state(f"The method {first.method} ranks first on the dev data.")
        finding.state(f"On the test data, it has {score}.")
    else:
        finding.state(f"The method {first.method} ranks first, with {score}.")
    finding.state(
        f"It is {points_from(rival, reverse=True)} {rival.method}, which "
        f"{chance(rival.verdict, scope)}.",
        [cite("ranking", rival)],
    )
    if rival.verdict == UNCLEAR:
        finding.state(reasons_unclear([why_unclear(rival)]))
    if first.method in facts.not_keepable:
        finding.state("It needs saved translations, so it cannot label new text.")

    others = others.drop(rival.Index)
    for verdict, sentence in _AGAINST_FIRST.items():
        rows = select(others, verdict=verdict)
        if len(rows):
            names = [f"{row.method} ({row.difference:{SIGNED}})" for row in rows.itertuples()]
            finding.detail(sentence.format(listed(names)), cite_all("ranking", rows))
            if verdict == UNCLEAR:
                finding.detail(reasons_unclear(map(why_unclear, rows.itertuples())))
    if scope and (others.verdict != UNCLEAR).any():
        finding.detail(f"The verdicts hold {scope}.")
    return finding


def _departures(results: Results) -> Finding | None:
    """Name the languages that get another method than the kept one."""
    table = results["choice"]
    departures = select(table[table.language != ALL], verdict=BETTER)
    if departures.empty:
        return None
    finding, scope = Finding("kept", leads=True), results.seed_scope("accuracy")
    for (method, rival), rows in departures.groupby(["method", "rival"], sort=False):
        languages = listed([language_name(code) for code in rows.language])
        finding.state(
            f"In {languages}, {method} beats {rival}, so predict uses it there.",
            cite_all("choice", rows),
        )
    if scope:
        finding.state(f"That holds {scope}.")
    gain = interval(first_row(select(table, language=ALL)), "difference", "+", " points")
    finding.detail(f"Choosing by language adds {gain} to the mean over the target languages.")
    return finding


def _labelled_rows(results: Results, facts: RunFacts) -> Finding | None:
    """Say what the training rows outside the source language add to the kept strategy."""
    if "labelled_rows" not in results:
        return None
    sizes = results.rows("tasks", split="train")
    sizes = sizes[sizes.language != facts.source]
    kept = Method.parse(str(facts.kept))
    if kept.learner == EXISTING:
        return None
    strategy = str(replace(kept, learner=""))
    row = first_row(results.rows("labelled_rows", language=ALL, method=strategy))
    finding = Finding("labelled-rows")
    finding.state(
        f"The {sizes.examples.sum():,} training rows in {listed(list(sizes.language))} are worth "
        f"{interval(row, 'difference', '+', ' points')} to the probe of {strategy}, which "
        f"{chance(row.verdict, results.seed_scope('accuracy'))}.",
        [cite("labelled_rows", row)],
    )
    if row.verdict == UNCLEAR:
        finding.state(reasons_unclear([why_unclear(row)]))
    return finding


def _errors(results: Results) -> Finding | None:
    """Name the commonest confusion and the labels that are never predicted."""
    if "confusions" not in results:
        return None
    row = first_row(results["confusions"])
    finding = Finding("confusions", leads=True)
    finding.state(
        f"The commonest error is to predict “{row.prediction}” where the label is “{row.label}”, "
        f"in {row.n:,} of the test examples."
    )
    classes = results.rows("classes", language=ALL).query("n > 0")
    never = select(classes, predicted=0)
    if len(never):
        examples = listed([f"“{name}”" for name in never.label[:_NAMED]])
        finding.detail(
            f"The predictions never use {len(never)} of the {len(classes)} labels in the test "
            f"data, such as {examples}."
        )
    return finding


def _untested_labels(results: Results) -> Finding | None:
    untested = results.rows("classes", language=ALL, n=0)
    if untested.empty:
        return None
    place = results.rows("classes", language=ALL).index.get_loc(untested.index[0])
    finding = Finding(f"classes-{place}")
    examples = [f"“{name}”" for name in untested.label[:_NAMED]]
    finding.state(
        f"The test data has no example of {counted(len(untested), 'label')} that the classifier "
        f"can give, such as {listed(examples)}. Nothing is known of how often it finds those."
    )
    return finding


def _threshold(results: Results) -> Finding | None:
    row = first_row(results.rows("thresholds", language=ALL, min_probability=_THRESHOLD))
    if not 0 < row.answered < 100:
        return None
    finding = Finding("thresholds")
    finding.state(
        f"With --min-probability {_THRESHOLD}, predict would label {row.answered:.0f}% of texts "
        f"like the test data, and get {row.accuracy:.0f}% of those right."
    )
    return finding


def finetuning(facts: RunFacts) -> Finding | None:
    if not facts.finetuning:
        return None
    finding = Finding("classification")
    finding.state(facts.finetuning)
    return finding


def _seconds(row: Any) -> str:
    decimals = 0 if row.seconds_per_1000 >= 10 else 1
    return f"{row.seconds_per_1000:,.{decimals}f} s"
