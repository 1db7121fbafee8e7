"""The classification study's findings: the strategies, the transfer gap, and cautions."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.core.varieties import language_name
from pivotlab.core.verdicts import ALARMING, FITTED, POSITIVE, UNCLEAR
from pivotlab.report.classification.tables import (
    contenders,
    is_official,
    of_main_encoders,
    short_name,
    task_id,
)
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

# For each source of the transfer gap: its description, and the advice that follows from it.
_ADVICE = {
    "mt_information": (
        "meaning lost in translation",
        "Use a stronger engine, or adapt it to your text with translate-test-domain",
    ),
    "mt_shift": (
        "translated text reading unlike the training text",
        "Train on round trips too, with translate-test-roundtrip",
    ),
    "source_quality": (
        "the multilingual encoder's weaker English",
        "Give translations to an English encoder, with translate-test",
    ),
    "target_quality": (
        "the multilingual encoder's weaker grasp of the target",
        "Use translate-test, or an encoder that knows the language better",
    ),
    "misalignment": (
        "English training not carrying over",
        "Train on translations too, with translate-train",
    ),
}
_NOTABLE = 0.2  # mention the source language's difference if it exceeds this share of the mean
_LARGEST_GAPS = 3  # languages whose gaps open the page of `diagnose`
_NAMED_TIES = 2  # more methods that tie with the best are counted, and named in the details
_WORST_DIRECTIONS = 5  # directions that a caution names


def tasks(results: Results) -> list[Finding]:
    """Compare the strategies on each task. The task that tries the most gives the headline."""
    table, found = results["methods"], []
    own = of_main_encoders(table[~table.method.map(is_official)])
    sizes = own.groupby("task", sort=False).size()
    leading = sizes.idxmax() if sizes.max() > 1 else None
    for task, rows in table.groupby("task", sort=False):
        ranked, evidence = contenders(rows), task_id(results, str(task))
        main, single = of_main_encoders(rows), of_main_encoders(ranked)
        official = main[main.method.map(is_official) & ~main.index.isin(single.index)]
        official = official.sort_values("accuracy", ascending=False, kind="stable")

        subject = f"On the task “{task}”"
        if len(main) < len(rows):
            encoders = main.encoder[main.role != "ensemble"].unique()
            subject += f" with {listed([short_name(encoder) for encoder in encoders])}"
        among = "" if len(single) == len(main) else " of any single strategy"
        highest = [_highest(results, single, subject, among), *_of_other_encoders(results, ranked)]
        for finding in highest:
            finding.leads = task == leading
        found += highest
        for ensemble in select(rows, role="ensemble").itertuples():
            finding = Finding(evidence)
            accuracy = number(ensemble, "accuracy")
            finding.state(f"On the task “{task}”, {_described(ensemble)} gets {accuracy}% right.")
            _add_difference(finding, results, ensemble, first_row(single))
            found.append(finding)
        if len(official):
            scores = [
                f"{row.method.removesuffix('-official')} gets {row.accuracy:.1f}%"
                for row in official.itertuples()
            ]
            finding = Finding(evidence)
            finding.state(f"With the translations that come with “{task}”, {listed(scores)} right.")
            found.append(finding)
    return found


def _of_other_encoders(results: Results, ranked: pd.DataFrame) -> Iterator[Finding]:
    """Say if a compared encoder is ahead of the main ones, and what is best for each rival."""
    best = first_row(ranked)
    if best.role == "compared":
        finding = Finding(task_id(results, best.task))
        finding.state(
            f"With {short_name(best.encoder)}, {_described(best)} gets {number(best, 'accuracy')}%."
        )
        _add_difference(finding, results, best, first_row(of_main_encoders(ranked)))
        yield finding
    for rival in select(ranked, method="zero-shot", role="compared").encoder:
        subject = f"On the task “{best.task}” with {short_name(rival)} alone"
        yield _highest(results, select(ranked, encoder=rival), subject, " of any single strategy")


def _highest(results: Results, ranked: pd.DataFrame, subject: str, among: str) -> Finding:
    """Set the most accurate method against zero-shot or the next, and name its ties."""
    best, *others = ranked.itertuples()
    finding, accuracy = Finding(task_id(results, best.task)), number(best, "accuracy")
    if not others:
        finding.state(f"{subject}, {_described(best)} gets {accuracy}% right.")
        return finding
    finding.state(f"{subject}, {_described(best)} has the highest accuracy{among}: {accuracy}%.")
    rival = next((row for row in others if row.method == "zero-shot"), others[0])
    _add_difference(finding, results, best, rival)
    others.remove(rival)
    tests = {other.method: _difference(results, best, other) for other in others}
    tied = {name: test for name, test in tests.items() if test.verdict == UNCLEAR}
    if tied:
        is_short = len(tied) <= _NAMED_TIES
        names = listed(list(tied)) if is_short else f"{len(tied)} other strategies"
        finding.state(
            f"The data cannot tell {best.method} from {names}.",
            [cite("differences", test) for test in tied.values()],
        )
        finding.state(reasons_unclear(map(why_unclear, tied.values())))
        if not is_short:
            finding.detail(f"The {names} are {listed(list(tied))}.")
    return finding


def _described(row: Any) -> str:
    """Name a method in a reader's words, and then as the tables do."""
    words = in_prose(row.method)
    return words if words == row.method else f"{words} ({row.method})"


def _difference(results: Results, one: Any, other: Any) -> Any:
    """Return the row of `differences` for two rows of `methods`."""
    table = results.rows("differences", task=one.task, method=one.method, encoder=one.encoder)
    return first_row(select(table, baseline_method=other.method, baseline_encoder=other.encoder))


def _add_difference(finding: Finding, results: Results, one: Any, other: Any) -> None:
    """Word the difference between two methods, and what speaks against taking it at face value."""
    row, baseline = _difference(results, one, other), _described(other)
    if one.role == "compared" and other.role != "compared":
        baseline += f" with {short_name(other.encoder)}"
    finding.state(
        f"That is {points_from(row)} {baseline}, which "
        f"{chance(row.verdict, results.seed_scope('accuracy'))}.",
        [cite("differences", row)],
    )
    finding.detail(f"The difference is {interval(row, 'difference', '+', ' points')}.")
    if row.verdict == UNCLEAR:
        finding.state(reasons_unclear([why_unclear(row)]))
        return
    if pd.notna(row.carried_by):
        finding.state(
            f"{language_name(row.carried_by)} carries most of this difference: without it, the "
            f"mean is {row.without_carrier:{SIGNED}} points."
        )
    if row.difference and row.in_english / row.difference > _NOTABLE:
        finding.state(
            "In the source language, where nothing is transferred, the difference is already "
            f"{row.in_english:{SIGNED}} points."
        )
    if pd.notna(row.against):
        languages = listed([language_name(code) for code in row.against.split()])
        finding.detail(f"It goes the other way in {languages}.")


def gaps(results: Results) -> list[Finding]:
    """Give the largest transfer gap of any language, which leads, and then each group's."""
    row = first_row(_largest_first(results))
    subject = f"On the task “{row.task}”, going from English to {language_name(row.language)}"
    found = [_gap(results, "gap", row, subject)]
    found[0].leads = True
    for row in results["gap_groups"].itertuples():
        subject = (
            f"On the task “{row.task}”, going from English to the {label(row.group)} languages"
        )
        found.append(_gap(results, "gap_groups", row, subject))
    return found


def diagnosis(results: Results) -> list[Finding]:
    """Give the gaps that `diagnose` found, and advice for each source that is a clear loss."""
    table, found = _largest_first(results), []
    for place, row in enumerate(table.itertuples()):
        found.append(
            _gap(results, "gap", row, f"Going from English to {language_name(row.language)}")
        )
        found[-1].leads = place < _LARGEST_GAPS

    advised = []
    main_loss = _losses(first_row(table))[:1]
    for source, (cause, advice) in _ADVICE.items():
        column = f"{source}_verdict"
        rows = table[table[column] == POSITIVE]
        if len(rows):
            finding = Finding(f"gap-{first_row(rows).Index}", leads=source in main_loss)
            languages = listed([language_name(code) for code in rows.language])
            finding.state(
                f"In {languages}, accuracy is clearly lost to {cause}{_gap_scope(results)}.",
                cite_all("gap", rows, column),
            )
            finding.state(f"{advice}.")
            advised.append(finding)
    if not advised:
        finding = Finding("gap")
        finding.state(
            "This data suggests no change. More test examples would narrow the intervals."
        )
        advised.append(finding)
    return found + advised


def _largest_first(results: Results) -> pd.DataFrame:
    return results["gap"].sort_values("total", ascending=False, kind="stable")


def _losses(row: Any) -> list[str]:
    """Return the sources of a gap whose verdict is that they cost accuracy, largest first."""
    losses = [source for source in SOURCES if getattr(row, f"{source}_verdict") == POSITIVE]
    return sorted(losses, key=lambda source: getattr(row, source), reverse=True)


def _gap_scope(results: Results) -> str:
    scope = results.seed_scope("gap_accuracy")
    return f", {scope}" if scope else ""


def _gap(results: Results, name: str, row: Any, subject: str) -> Finding:
    """Word a row of the table `name`: its total, its clear losses, and what offsets them."""

    def with_points(sources: list[str]) -> str:
        return listed([f"{_ADVICE[source][0]} ({getattr(row, source):z.1f})" for source in sources])

    def cited(sources: list[str]) -> list[str]:
        return [cite(name, row, f"{source}_verdict") for source in sources]

    finding = Finding(f"{name}-{row.Index}")
    finding.state(f"{subject} costs a classifier {number(row, 'total')} points on translated text.")
    finding.detail(f"The whole gap is {interval(row, 'total', unit=' points')}.")
    losses = _losses(row)
    if not losses:
        finding.state("None of the gap's five sources is a clear loss.", cited(SOURCES))
        unclear = [source for source in SOURCES if getattr(row, f"{source}_verdict") == UNCLEAR]
        if unclear:
            finding.state(reasons_unclear(why_unclear(row, source) for source in unclear))
        return finding
    finding.state(
        f"Accuracy is clearly lost to {with_points(losses)}{_gap_scope(results)}.", cited(losses)
    )
    negative = [source for source in SOURCES if round(getattr(row, source), 1) < 0]
    if negative:
        finding.state(f"Negative estimates offset that: {with_points(negative)}.")
    return finding


def cautions(results: Results) -> Iterator[str]:
    """Warn of faulty translations, of classifiers that have not fitted, and of leaked examples."""
    for name, engine in (("translated_tasks", "engine"), ("adapted_tasks", "adapted engine")):
        if name in results:
            yield from _faulty(results[name], engine, "copied", "copies its input")
            yield from _faulty(results[name], engine, "off_target", "writes another language")
            yield from _untranslated(results[name], engine)
    if "classifiers" in results:
        yield from _unfitted(results["classifiers"])
    if "tasks" in results:
        yield from _also_in_train(results)


def _faulty(table: pd.DataFrame, kind: str, column: str, fault: str) -> Iterator[str]:
    """Name each engine that has a fault in too many translations, with its worst directions."""
    for engine, rows in table[table[column] > ALARMING].groupby("engine", sort=False):
        shares = rows.groupby(["src", "tgt"], sort=False)[column].max()
        worst = shares.nlargest(_WORST_DIRECTIONS)
        where = [f"{share:.0f}% of {source}→{target}" for (source, target), share in worst.items()]
        if len(shares) > len(worst):
            where.append(f"{len(shares) - len(worst)} more directions")
        name = f"{kind} {engine}" if table.engine.nunique() > 1 else kind
        yield (
            f"Caution: the {name} {fault} in up to {listed(where)}, which holds back every figure "
            "that rests on those translations."
        )


def _unfitted(classifiers: pd.DataFrame) -> Iterator[str]:
    fits = classifiers.groupby(["task", "method"], sort=False).train_accuracy.min()
    for task, lowest in fits[fits < FITTED].groupby("task", sort=False):
        shares = [f"{method} gets {share:.0f}%" for (_, method), share in lowest.items()]
        yield (
            f"Caution: some classifiers for {task} have not fitted their training data. Of "
            f"those examples, {listed(shares)} right."
        )


def _untranslated(table: pd.DataFrame, kind: str) -> Iterator[str]:
    """Name each engine whose output, as the classifiers read it, is partly not its own work."""
    if "failed" not in table:  # the first release did not count them
        return
    for engine, rows in table[table.failed > 0].groupby("engine", sort=False):
        yield (
            f"Caution: the {kind} {engine} gave no translation for "
            f"{counted(int(rows.failed.sum()), 'sentence')}. The classifiers read the "
            "untranslated source, or nothing, in their place."
        )


def _also_in_train(results: Results) -> Iterator[str]:
    """Count the examples that training also has. Benchmarks keep them, and users' tasks do not."""
    sizes = results["tasks"].reindex(columns=["split", "also_in_train", "left_out"])
    kept = sizes.also_in_train.sum() - sizes.left_out.sum()
    if kept:
        yield f"Caution: {kept:,.0f} of the test examples are also in the training data."
    for split, count in sizes.groupby("split").left_out.sum().items():
        if count:
            yield (
                f"{count:,.0f} {split} examples are also in the training data, and are left out "
                "of every figure."
            )
