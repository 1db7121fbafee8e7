"""The findings of `compare`: what was kept and why, what to expect of it, and where it errs."""

from collections.abc import Iterator
from typing import Any

from pivotlab.classification.analysis.choice import ALL
from pivotlab.core.verdicts import BETTER, UNCLEAR, WORSE
from pivotlab.report.facts import RunFacts
from pivotlab.report.results import Results, select
from pivotlab.report.wording import SIGNED, interval, label, listed

_NAMED = 3  # labels that a sentence names
_THRESHOLD = 0.7  # the --min-probability whose effect is quoted


def choice(results: Results, facts: RunFacts) -> Iterator[str]:
    yield from _kept(results, facts)
    yield from _others(results, str(facts.rank_by))
    if "labelled_rows" in results:
        yield _labelled_rows(results, facts)
    if "classes" in results:
        yield from _classes(results)
    row = results.rows("thresholds", language=ALL, min_probability=_THRESHOLD).iloc[0]
    if 0 < row.answered < 100:
        yield (
            f"With --min-probability {_THRESHOLD}, predict would label {row.answered:.0f}% of such "
            f"texts, and get {row.accuracy:.0f}% of those right."
        )
    if facts.finetuning:
        yield facts.finetuning


def _kept(results: Results, facts: RunFacts) -> Iterator[str]:
    ranked, together = (results.rows(name, language=ALL) for name in ("ranking", "choice"))
    first = ranked[~ranked.method.isin(facts.not_keepable)].iloc[0]
    own = select(ranked, method=facts.kept).iloc[0]
    others = {code: x for code, x in facts.kept_by_language.items() if x != facts.kept}
    reason = f"it has the highest {label(str(facts.rank_by))}"
    if facts.dev:
        reason += " on the dev data"
    if facts.asked:
        reason = "you asked for it"
    elif len(ranked) == 1:
        reason = "it is the only method that ran"
    elif own.method != first.method:
        data = "dev data" if facts.dev else "data"
        reason = f"the {data} cannot tell it from {first.method}, which takes {_seconds(first)}"
    if not facts.asked and (best := ranked.method.iloc[0]) in facts.not_keepable:
        reason = f"{best} has no translations of new text, and among the rest {reason}"
    expected = together.iloc[0]
    f1 = f" and a macro-F1 of {expected.macro_f1:.1f}" if "classes" in results else ""
    how = "On the test data, the choice gets" if facts.dev else "On new examples, expect"
    kept = "is kept as the default" if others else "is kept"
    yield (
        f"{facts.kept} {kept}, at {_seconds(own)} for 1,000 "
        f"predictions: {reason}. {how} {interval(expected, 'accuracy', unit='%')} right{f1}."
    )
    if others:
        methods = dict.fromkeys(others.values())
        uses = [
            f"{x} for {listed([code for code in others if others[code] == x])}" for x in methods
        ]
        yield (
            f"Where another method is clearly better, predict uses that: {'; '.join(uses)}. Over "
            f"the target languages that adds {interval(expected, 'difference', '+', ' points')}."
        )
    if not expected.accuracy_low > own.majority:
        yield (
            f"That is not clearly above the {own.majority:.1f}% of always giving the commonest "
            "label. Check the labels, or add training examples."
        )


def _others(results: Results, metric: str) -> Iterator[str]:
    ranked = results.rows("ranking", language=ALL)
    first, parts = ranked.iloc[0], []
    for verdict, sentence in (
        (WORSE, "It beats {}."),
        (UNCLEAR, "The data cannot tell it from {}."),
        (BETTER, "On the test data it loses to {}."),
    ):
        rows = select(ranked, verdict=verdict).itertuples()
        if others := [f"{row.method} ({row.difference:{SIGNED}})" for row in rows]:
            parts.append(sentence.format(listed(others)))
    if parts:
        lead = f"{first.method} ranks first, with {label(metric)} {first[metric]:.1f}."
        yield " ".join([lead, *parts])


def _labelled_rows(results: Results, facts: RunFacts) -> str:
    sizes, table = results.rows("tasks", split="train"), results.rows("labelled_rows", language=ALL)
    sizes = sizes[sizes.language != facts.source]
    kept = results.rows("ranking", method=facts.kept).iloc[0]
    strategy = kept.strategy + "".join(kept.method.partition("@")[1:])
    row = select(table, method=strategy).iloc[0]
    doubt = ", which the data cannot tell from nothing" if row.verdict == UNCLEAR else ""
    return (
        f"The {sizes.examples.sum():,} training rows in {listed(list(sizes.language))} are worth "
        f"{interval(row, 'difference', '+', ' points')} to the probe of {strategy}{doubt}."
    )


def _classes(results: Results) -> Iterator[str]:
    classes, parts = results.rows("classes", language=ALL).query("n > 0"), []
    if len(never := classes[classes.predicted == 0]):
        parts.append(
            f"{len(never)} of the {len(classes)} labels in the test data are never predicted, "
            f"such as {listed(list(map(repr, never.label[:_NAMED])))}."
        )
    if "confusions" in results:
        row = results["confusions"].iloc[0]
        parts.append(
            f"The commonest error takes {row.label!r} for {row.prediction!r}, in {row.n} examples."
        )
    if parts:
        yield " ".join(parts)


def _seconds(row: Any) -> str:
    return f"{row.seconds_per_1000:,.{0 if row.seconds_per_1000 >= 10 else 1}f} s"
