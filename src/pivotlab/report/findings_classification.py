"""What the classification study's tables say. A difference counts if its interval excludes zero."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pivotlab.analysis.gap import SOURCES
from pivotlab.analysis.ranking import ALL, BETTER, UNCLEAR, WORSE
from pivotlab.core.languages import ENGLISH
from pivotlab.core.limits import ALARMING
from pivotlab.report.results import Results, select
from pivotlab.report.wording import interval, label, listed

# What each source is, and what follows from it.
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
_SIGNED = "+z.1f"


def choice(results: Results, kept: str) -> Iterator[str]:
    """For `compare`: what is kept, how sure that is, what it costs, and each language's best."""
    overall = results.rows("ranking", language=ALL)
    first, own = overall.iloc[0], select(overall, method=kept).iloc[0]
    table = results["choice"] if "choice" in results else overall[:0]
    others = table[(table.language != ALL) & (table.method != kept)]
    reason = "it came first on the half of the test data that chooses"
    if kept != first.method:
        reason = f"you asked for it, although {first.method} came first"
    elif len(overall) == 1:
        reason = "it is the only one that ran"
    yield (
        f"{kept} is kept{' as the default' * bool(len(others))}: {reason}. On the half that "
        f"reports, {own.n:,} examples, its accuracy is {interval(own, 'accuracy', unit='%')}. "
        f"It takes {_seconds(own)} for 1,000 predictions."
    )
    if len(others):
        yield _exceptions(others, select(table, language=ALL).iloc[0], kept)
    if not own.accuracy_low > own.majority:
        yield (
            f"That is not clearly above the {own.majority:.1f}% of always giving the commonest "
            "label. Check the labels, or train for longer with --set finetune.epochs=N."
        )
    for row in overall.iloc[1:].itertuples():
        verdict = {
            WORSE: f"{row.method} is worse than {first.method}",
            UNCLEAR: f"The data cannot tell {row.method} from {first.method}",
            BETTER: f"The halves disagree: on the reporting one, {row.method} beats {first.method}",
        }[row.verdict]
        difference = interval(row, "difference", _SIGNED, " points")
        yield f"{verdict}: {difference}. It takes {_seconds(row)}."
    table = results["ranking"][~results["ranking"].language.isin([ALL, ENGLISH])]
    if table.language.nunique() > 1 and len(overall) > 1:
        for language, rows in table.groupby("language", sort=False):
            yield _in_language(language, rows)


def _exceptions(others: pd.DataFrame, together: Any, kept: str) -> str:
    groups = others.groupby("method", sort=False).language
    own = [f"{method} for {listed(list(languages))}" for method, languages in groups]
    text = f"Where another came first, predict uses that: {'; '.join(own)}."
    if set(others.language) == {ENGLISH}:
        return text
    gain = interval(together, "difference", _SIGNED, " points")
    text += f" That reports {together.accuracy:.1f}%, or {gain} against {kept} for all."
    doubt = f" The gain is not clear, and --keep {kept} would be simpler."
    return text + doubt * (not together.difference_low > 0)


def _in_language(language: str, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    text = f"In {language}, {first.method} came first, and reports {first.accuracy:.1f}%."
    for verdict, sentence in (
        (WORSE, " It beats {}."),
        (UNCLEAR, " The data cannot tell it from {}."),
        (BETTER, " On the reporting half it loses to {}."),
    ):
        if others := list(select(rows, verdict=verdict).method):
            text += sentence.format(listed(others))
    return text


def _seconds(row: Any) -> str:
    return f"{row.seconds_per_1000:,.{0 if row.seconds_per_1000 >= 10 else 1}f} s"


def tasks(results: Results) -> Iterator[str]:
    """Each task's highest method, against zero-shot or else the second. Then its ensembles."""
    for task, rows in results["methods"].groupby("task", sort=False):
        single = rows[rows.role != "ensemble"]
        best, *others = single.sort_values("accuracy", ascending=False, kind="stable").itertuples()
        name = best.method + (f" with {best.encoder}" if best.role == "compared" else "")
        rank = "is the highest single method" if len(single) < len(rows) else "is highest"
        text = f"On {task}, {name} {f'{rank}, at' if others else 'reaches'} {best.accuracy:.1f}%."
        for other in sorted(others, key=lambda row: row.method != "zero-shot")[:1]:
            text += f" {_against(results, best, other)}"
        yield text
        for row in select(rows, role="ensemble").itertuples():
            verdict = _against(results, row, best)
            yield f"On {task}, {row.method} reaches {row.accuracy:.1f}%. {verdict}"


def _against(results: Results, one: Any, other: Any) -> str:
    pair = {"task": one.task, "method": one.method, "encoder": one.encoder}
    pair |= {"baseline_method": other.method, "baseline_encoder": other.encoder}
    row = results.rows("differences", **pair).iloc[0]
    verdict = "It loses to" if row.difference_high < 0 else "The data cannot tell it from"
    verdict = "It beats" if row.difference_low > 0 else verdict
    return f"{verdict} {other.method}: {interval(row, 'difference', _SIGNED, ' points')}."


def _clear(row: Any) -> list[str]:
    """The sources that are losses beyond doubt, largest first."""
    found = [source for source in SOURCES if getattr(row, f"{source}_low") > 0]
    return sorted(found, key=lambda source: -getattr(row, source))


def _gap(row: Any, where: str) -> str:
    text = f"{where}, the transfer gap is {interval(row, 'total', unit=' points')}."
    if sources := [f"{_ADVICE[x][0]} ({getattr(row, x):.1f})" for x in _clear(row)]:
        return f"{text} Accuracy is clearly lost to {listed(sources)}."
    return f"{text} No source is clearly above zero."


def gaps(results: Results) -> Iterator[str]:
    for row in results["gap_groups"].itertuples():
        yield _gap(row, f"On {row.task}, in the {label(row.group)} languages")


def diagnosis(results: Results) -> Iterator[str]:
    """For `diagnose`. A source whose interval includes zero gets no advice."""
    rows = list(results["gap"].itertuples())
    yield from (_gap(row, f"In {row.language}") for row in rows)
    for source, (cause, advice) in _ADVICE.items():
        if languages := [row.language for row in rows if source in _clear(row)]:
            yield f"{advice}. That is for {cause}, in {listed(languages)}."
    if not any(map(_clear, rows)):
        yield "So this data suggests no change. More test examples would narrow the intervals."


def cautions(results: Results) -> Iterator[str]:
    for name in filter(results.__contains__, ("translated_tasks", "adapted_tasks")):
        for column, fault in (
            ("copied", "copies its input"),
            ("off_target", "writes another language"),
        ):
            table = results[name][results[name][column] > ALARMING]
            if len(table):
                worst = table.groupby(["src", "tgt"], sort=False)[column].max()
                where = [f"{x:.0f}% of {src}→{tgt}" for (src, tgt), x in worst.nlargest(5).items()]
                where += [f"{len(worst) - 5} more directions"] * (len(worst) > 5)
                adapted = "adapted " * (name == "adapted_tasks")
                yield (
                    f"Caution: the {adapted}engine {fault} in up to {listed(where)}, which holds "
                    "back every figure that rests on those translations."
                )
    if "tasks" in results and (count := results["tasks"].also_in_train.sum()):
        yield f"Caution: {count:,.0f} of the test examples are also in the training data."
