"""The classification study's findings. Differences count only if significant after correction."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.core.verdicts import ALARMING, BETTER, FITTED, LEVEL, UNCLEAR, WORSE
from pivotlab.report.results import Results, select
from pivotlab.report.wording import SIGNED, counted, interval, label, listed, number

# For each source of the transfer gap: its description, and the advice that follows from it.
ADVICE = {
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


def tasks(results: Results) -> Iterator[str]:
    """Compare each task's best method with its rivals, then ensembles and official translations."""
    for task, rows in results["methods"].groupby("task", sort=False):
        ranked = rows.sort_values("accuracy", ascending=False, kind="stable")
        official = ranked.method.str.endswith("-official")
        single = ranked[(ranked.role != "ensemble") & (~official | official.all())]
        best, *others = single.itertuples()
        rank = "is the highest single method" if len(single) < len(rows) else "is highest"
        rank = f"{rank}, at" if others else "reaches"
        parts = [f"On {task}, {_name(best)} {rank} {number(best, 'accuracy')}%."]
        for other in sorted(others, key=lambda row: row.method != "zero-shot")[:1]:
            parts.append(_against(results, best, other))
            others.remove(other)
        if tied := [_name(x) for x in others if _difference(results, best, x).verdict == UNCLEAR]:
            parts.append(f"The data cannot tell it from {listed(tied)}.")
        yield " ".join(parts)
        for row in select(rows, role="ensemble").itertuples():
            verdict = _against(results, row, best)
            yield f"On {task}, {row.method} reaches {number(row, 'accuracy')}%. {verdict}"
        given = ranked[official & ~official.all()].itertuples()
        if reached := [
            f"{x.method.removesuffix('-official')} reaches {x.accuracy:.1f}%" for x in given
        ]:
            yield f"With the translations that come with {task}, {listed(reached)}."


def _name(row: Any) -> str:
    return f"{row.method} with {row.encoder}" if row.role == "compared" else str(row.method)


def _difference(results: Results, one: Any, other: Any) -> Any:
    pair = {"task": one.task, "method": one.method, "encoder": one.encoder}
    pair |= {"baseline_method": other.method, "baseline_encoder": other.encoder}
    return results.rows("differences", **pair).iloc[0]


def _against(results: Results, one: Any, other: Any) -> str:
    row = _difference(results, one, other)
    verdict = {BETTER: "It beats", WORSE: "It loses to", UNCLEAR: "The data cannot tell it from"}
    text = f"{verdict[row.verdict]} {_name(other)}: {interval(row, 'difference', '+', ' points')}."
    if row.verdict == UNCLEAR:
        return text
    if pd.notna(row.carried_by):
        text += f" Without {row.carried_by}, less than half of that is left."
    if pd.notna(row.against):
        text += f" It goes the other way in {listed(row.against.split())}."
    if row.in_english / row.difference > _NOTABLE:
        text += (
            f" In the source language, with no transfer, it is {row.in_english:{SIGNED}} already."
        )
    return text


def clear_losses(row: Any) -> list[str]:
    """Return the sources of the gap that are significant losses, largest first."""
    found = [x for x in SOURCES if getattr(row, x) > 0 and getattr(row, f"{x}_p_adjusted") < LEVEL]
    return sorted(found, key=lambda source: -getattr(row, source))


def _gap(row: Any, where: str) -> str:
    def parts(sources: list[str]) -> str:
        return listed([f"{ADVICE[x][0]} ({getattr(row, x):z.1f})" for x in sources])

    text = f"{where}, the transfer gap is {interval(row, 'total', unit=' points')}."
    if not clear_losses(row):
        return f"{text} No source is clearly above zero."
    text += f" Accuracy is clearly lost to {parts(clear_losses(row))}."
    if negative := [source for source in SOURCES if round(getattr(row, source), 1) < 0]:
        text += f" Negative estimates offset that: {parts(negative)}."
    return text


def gaps(results: Results) -> Iterator[str]:
    for row in results["gap_groups"].itertuples():
        yield _gap(row, f"On {row.task}, in the {label(row.group)} languages")


def diagnosis(results: Results) -> Iterator[str]:
    """Report the gaps that `diagnose` found, with advice for each significant source of loss."""
    rows = list(results["gap"].itertuples())
    yield from (_gap(row, f"In {row.language}") for row in rows)
    for source, (cause, advice) in ADVICE.items():
        if languages := [row.language for row in rows if source in clear_losses(row)]:
            yield f"{advice}. That is for {cause}, in {listed(languages)}."
    if not any(map(clear_losses, rows)):
        yield "So this data suggests no change. More test examples would narrow the intervals."


def cautions(results: Results) -> Iterator[str]:
    for name in filter(results.__contains__, ("translated_tasks", "adapted_tasks")):
        for column, fault in (
            ("copied", "copies its input"),
            ("off_target", "writes another language"),
        ):
            table = results[name][results[name][column] > ALARMING]
            for engine, rows in table.groupby("engine", sort=False):
                worst = rows.groupby(["src", "tgt"], sort=False)[column].max()
                where = [f"{x:.0f}% of {src}→{tgt}" for (src, tgt), x in worst.nlargest(5).items()]
                if len(worst) > 5:
                    where.append(f"{len(worst) - 5} more directions")
                which = "adapted engine" if name == "adapted_tasks" else "engine"
                if results[name].engine.nunique() > 1:
                    which += f" {engine}"
                yield (
                    f"Caution: the {which} {fault} in up to {listed(where)}, which holds "
                    "back every figure that rests on those translations."
                )
        yield from _untranslated(results[name])
    if "classifiers" in results:
        fits = results["classifiers"].groupby(["task", "method"], sort=False).train_accuracy.min()
        for task, lowest in fits[fits < FITTED].groupby("task", sort=False):
            shares = [f"{method} gets {share:.0f}%" for (_, method), share in lowest.items()]
            yield (
                f"Caution: some classifiers for {task} have not fitted their training data. Of "
                f"those examples, {listed(shares)} right."
            )
    if "tasks" in results:
        yield from _also_in_train(results)


def _untranslated(table: pd.DataFrame) -> Iterator[str]:
    """Name each engine whose output, as the classifiers read it, is partly not its own work."""
    if "failed" not in table:  # the first release did not count them
        return
    for engine, rows in table[table.failed > 0].groupby("engine", sort=False):
        yield (
            f"Caution: the engine {engine} gave no translation for "
            f"{counted(int(rows.failed.sum()), 'sentence')}. The classifiers read the "
            "untranslated source, or nothing, in their place."
        )


def _also_in_train(results: Results) -> Iterator[str]:
    """Count the examples that training also has. Benchmarks keep them, and users' tasks do not."""
    sizes = results["tasks"].reindex(columns=["split", "also_in_train", "left_out"])
    if kept := sizes.also_in_train.sum() - sizes.left_out.sum():
        yield f"Caution: {kept:,.0f} of the test examples are also in the training data."
    for split, count in sizes.groupby("split").left_out.sum().items():
        if count:
            yield (
                f"{count:,.0f} {split} examples are also in the training data, and are left out "
                "of every figure."
            )
