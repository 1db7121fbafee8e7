"""Measure how often the checks of labelled data fire on good data, and catch a planted fault.

The data are MASSIVE's locales in `inputs/massive`, SIB-200, whose sentences are FLORES-200's, and
Tatoeba. Labels are checked by `read_task`, as in `compare`. MASSIVE is tried whole, and also in
random samples as small as a user's file may be. SIB-200's test rows are split in two.
"""

import logging
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from logging.handlers import BufferingHandler

import pandas as pd

from pivotlab.classification.data.benchmarks.labelled import massive, sib200
from pivotlab.classification.data.benchmarks.registry import BENCHMARKS
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.user.examples import Columns
from pivotlab.classification.data.user.inputs import Input
from pivotlab.classification.data.user.languages import other_languages
from pivotlab.classification.data.user.task import read_task
from pivotlab.core.files import UTF8
from pivotlab.core.languages import EC40, ENGLISH
from pivotlab.core.varieties import any_language
from pivotlab.runtime.console import log
from pivotlab.runtime.entry import entry_point
from pivotlab.translation.corpus.sources.massive import FOLDER, locales
from pivotlab.translation.corpus.sources.public import tatoeba

Row = dict[str, str]
Trial = tuple[str, bool, bool]  # the check, whether its fault is there, and whether it fired

SMALL, TINY = 200, 20  # the rows in a sample
SAMPLES, ENGLISH_SAMPLES = 4, 25  # the samples of each size that are drawn from a set
PLANTED = 0.05  # the share of rows that get a fault
MESSAGES = {
    "one text, two labels": "have more than one label",
    "joined labels": "seem to join several labels",
    "ids of training rows": "have the id and label",
}
RANDOM = random.Random(0)


def as_rows(examples: Sequence[Example]) -> list[Row]:
    return [{"id": x.id, "text": x.texts[0], "label": x.label} for x in examples]


def renumbered(rows: list[Row]) -> list[Row]:
    return [row | {"id": str(number)} for number, row in enumerate(rows)]


def fired(train: list[Row], test: list[Row], language: str) -> dict[str, bool]:
    handler = BufferingHandler(capacity=1000)
    handler.setLevel(logging.WARNING)
    log.handlers = [handler]
    inputs = Input("train", train, language=language), Input("test", test, language=language)
    read_task(*inputs, None, Columns(), UTF8, drop_unknown_labels=True)
    said = " ".join(record.getMessage() for record in handler.buffer)
    return {check: message in said for check, message in MESSAGES.items()}


def label_trials(train: list[Row], test: list[Row], language: str) -> Iterator[Trial]:
    """Try a task as it is, with row numbers as ids, and with every fault planted."""
    yield from ((x, False, y) for x, y in fired(train, test, language).items())
    numbered = fired(renumbered(train), renumbered(test), language)
    yield "ids of training rows", False, numbered["ids of training rows"]

    labels = sorted({row["label"] for row in train})
    relabelled, joined, translated = [], [], []
    for row in RANDOM.sample(train, round(PLANTED * len(train))):
        other = RANDOM.choice([label for label in labels if label != row["label"]])
        relabelled.append(row | {"label": other})
        joined.append({"text": f"{row['text']} and more", "label": f"{row['label']}|{other}"})
        translated.append(row | {"text": f"a translation of {row['text']}"})
    faulty = fired(train + relabelled + joined, test, language)
    yield from ((x, True, faulty[x]) for x in ("one text, two labels", "joined labels"))
    leaking = fired(train, test + translated, language)
    yield "ids of training rows", True, leaking["ids of training rows"]


def language_trials(texts: list[str], language: str) -> Iterator[Trial]:
    """Try texts as a training file that names no language. Only English is good data here."""
    samples = ENGLISH_SAMPLES if language == ENGLISH else SAMPLES
    for size in (TINY, SMALL):
        for _ in range(samples if len(texts) >= size else 0):
            likely = other_languages(RANDOM.sample(texts, size))
            yield f"not English, {size} rows", language != ENGLISH, bool(likely)
            if language != ENGLISH:
                yield f"fits its file's name, {size} rows", True, any_language(language) in likely


def trials() -> Iterator[tuple[str, Trial]]:
    present = [code for code, x in locales().items() if any(FOLDER.rglob(f"{x}.jsonl"))]
    for code in present:
        train, test = (as_rows(massive(part, code)) for part in ("train", "test"))
        yield from (("MASSIVE", x) for x in label_trials(train, test, code))
        for _ in range(SAMPLES):
            small = RANDOM.sample(train, SMALL), RANDOM.sample(test, SMALL)
            yield from (("MASSIVE samples", x) for x in label_trials(*small, code))
        yield from (("MASSIVE", x) for x in language_trials([y["text"] for y in train], code))
    for code in BENCHMARKS["sib200"].languages:
        rows = as_rows(sib200("test", code))
        yield from (("SIB-200", x) for x in label_trials(rows[::2], rows[1::2], code))
        yield from (("SIB-200", x) for x in language_trials([y["text"] for y in rows], code))
    for code in EC40:
        pairs = [pair for source in tatoeba(code) for pair in islice(source.pairs, 20_000)]
        for side, language in enumerate((ENGLISH, code)):
            yield from (("Tatoeba", x) for x in language_trials([y[side] for y in pairs], language))


def main() -> None:
    results = defaultdict(list)
    for data, (check, is_faulty, has_fired) in trials():
        results[check, data, "caught" if is_faulty else "false alarms"].append(has_fired)
    shares = pd.Series({key: f"{sum(x)} of {len(x)}" for key, x in results.items()})
    print(shares.unstack(fill_value="").to_string())


if __name__ == "__main__":
    with entry_point():
        main()
