"""The multiple-choice data sets: three benchmarks, and the six English sets that they train on."""

from collections.abc import Iterable
from dataclasses import replace

from pivotlab.classification.data.benchmarks.readers import (
    Row,
    json_lines,
    lines,
    parquet,
    quoted,
    read_rows,
    tsv,
    xml_items,
)
from pivotlab.classification.data.examples import NO_ANSWER, Example
from pivotlab.core.languages import ENGLISH, language_code
from pivotlab.engines.text.sentences import join_sentences

_CUES = {"cause": "What was the cause?", "effect": "What happened as a result?"}
_XCOPA_DEV = 100  # XCOPA's dev set translates this many items from the end of COPA's


def _examples(rows: list[Row], texts: str, choices: str, first: int = 0) -> list[Example]:
    """Make examples from space-separated column names. The `label` column counts from `first`."""
    return [
        Example(
            str(place),
            tuple(row[name] for name in texts.split()),
            str(int(row["label"]) - first),
            tuple(row[name] for name in choices.split()),
        )
        for place, row in enumerate(rows)
    ]


def _keyed(row: Row, question: str, keys: list[str], choices: Iterable[str]) -> Example:
    """Make an example whose `answerKey` is looked up in `keys`, which are letters or digits."""
    label = str(keys.index(row["answerKey"])) if row["answerKey"] in keys else NO_ANSWER
    return Example(row["id"], (question,), label, tuple(choices))


def _exam(row: Row) -> Example:
    stem, choices = row["question"]["stem"], row["question"]["choices"]
    return _keyed(row, stem, [x["label"] for x in choices], (x["text"] for x in choices))


def siqa() -> list[Example]:
    both = zip(read_rows("siqa", json_lines), read_rows("siqa/labels", lines), strict=True)
    rows = [row | {"label": label["line"]} for row, label in both]
    return _examples(rows, "context question", "answerA answerB answerC", first=1)


def swag() -> list[Example]:
    rows = read_rows("swag", quoted(","))
    return _examples(rows, "startphrase", "ending0 ending1 ending2 ending3")


def piqa() -> list[Example]:
    return _examples(read_rows("piqa", parquet), "goal", "sol1 sol2")


def arc() -> list[Example]:
    rows = read_rows("arc/easy", parquet) + read_rows("arc/challenge", parquet)
    return [_keyed(x, x["question"], x["choices"]["label"], x["choices"]["text"]) for x in rows]


def openbookqa(split: str, language: str = ENGLISH) -> list[Example]:
    return list(map(_exam, read_rows(f"openbookqa/{split}", json_lines)))


def copa(split: str) -> list[Example]:
    """Read COPA. Only `dev` may be trained on, since XCOPA's test set is COPA's `test`."""
    rows = read_rows(f"copa/{split}", xml_items)
    rows = [row | {"label": row["most-plausible-alternative"]} for row in rows]
    both = zip(_examples(rows, "p", "a1 a2", first=1), rows, strict=True)
    return [replace(example, cue=_CUES[row["asks-for"]]) for example, row in both]


def xcopa(split: str, language: str, prefix: str = "xcopa") -> list[Example]:
    """Read XCOPA, with question types from COPA: XCOPA's own are wrong in half of the Thai set."""
    english = copa(split)[-_XCOPA_DEV if split == "dev" else 0 :]
    if language == ENGLISH:
        return english
    rows = read_rows(f"{prefix}/{split}/{language}", json_lines)
    both = zip(_examples(rows, "premise", "choice1 choice2"), english, strict=True)
    return [replace(example, id=original.id, cue=original.cue) for example, original in both]


def xcopa_official(split: str, language: str) -> list[Example]:
    return xcopa(split, language, "xcopa/official")


def xstorycloze(split: str, language: str) -> list[Example]:
    return [
        Example(
            row["InputStoryid"],
            (join_sentences([row[f"InputSentence{n}"] for n in "1234"], language),),
            str(int(row["AnswerRightEnding"]) - 1),
            tuple(row[f"RandomFifthSentenceQuiz{n}"] for n in "12"),
        )
        for row in read_rows(f"xstorycloze/{split}/{language}", tsv)
    ]


def exams(split: str, language: str) -> list[Example]:
    rows = read_rows(f"exams/{split}", json_lines)
    names = (row["info"]["language"].removeprefix("North ") for row in rows)
    return [
        _exam(x) for x, name in zip(rows, names, strict=True) if language_code(name) == language
    ]
