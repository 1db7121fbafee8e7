"""Count how often the checks of corpora and outputs fire on good data, and on planted faults.

Give the folder of samples that `real_data.py` describes. Each file is checked whole, and in up to
ten runs of 20 lines, since a check has less to go on in a short file. People's translations of
another part of a test set stand in for a fluent system that translates nothing.
"""

import html
import random
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from real_data import Text, corpora, outputs

from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.model.conventions import tokenise, unescape
from pivotlab.translation.corpus.plausibility import (
    Pair,
    lacks_english,
    seems_swapped,
    seems_unaligned,
)
from pivotlab.translation.corpus.traces import (
    CONTROL_CODES,
    ENTITIES,
    MOJIBAKE,
    SUBWORD_MARKS,
    TOKENISED,
    find_traces,
)
from pivotlab.translation.scoring.metrics.chrf import Chrf
from pivotlab.translation.scoring.output_checks import OutputChecks

T = TypeVar("T")
SHORT = 20
TRACES = {
    "subword marks": SUBWORD_MARKS,
    "tokenised": TOKENISED,
    "mojibake": MOJIBAKE,
    "entities": ENTITIES,
    "control codes": CONTROL_CODES,
}
counts = defaultdict[tuple[str, str, str, str], Counter[bool]](Counter)


def parts(text: Text) -> Iterator[tuple[str, Text]]:
    yield "whole", text
    for start in evenly_spaced(range(0, len(text.lines) - SHORT + 1, SHORT), 10):
        run = slice(start, start + SHORT)
        yield "short", Text(text.data, text.language, *(lines[run] for lines in text[2:]))


def shuffled(items: Sequence[T]) -> list[T]:
    return random.Random(0).sample(items, len(items))


def shifted(lines: list[str]) -> list[str]:
    """Drop the middle line, so that the second half is one line early."""
    middle = len(lines) // 2
    return [*lines[:middle], *lines[middle + 1 :], ""]


def in_one_line(lines: list[str], damage: Callable[[str], str]) -> list[str]:
    """Damage the first line that the fault changes at all."""
    for index, line in enumerate(lines):
        if damage(line) != line:
            return [*lines[:index], damage(line), *lines[index + 1 :]]
    return lines


def check_traces(size: str, text: Text) -> None:
    lines = text.lines
    planted = {
        "subword marks": in_one_line(lines, lambda x: re.sub(r"(\w{4})(?=\w)", r"\1@@ ", x)),
        "mojibake": in_one_line(lines, lambda x: x.encode().decode("latin-1")),
        "entities": in_one_line(lines, html.escape),
        "control codes": in_one_line(lines, lambda x: f"\x1b[1m{x}\x1b[0m"),
    }
    if text.data != "MASSIVE":  # which has no full stops
        planted["tokenised"] = [tokenise(line, text.language) for line in lines[:200]]
    for name, trace in TRACES.items():
        found = find_traces(lines, [trace])
        counts[name, "good", text.data, size][bool(found)] += 1
        if found and size == "whole":
            example = lines[found[0].lines[0] - 1]
            print(f"{text.data} {text.language}, {name}, {len(found[0].lines)} lines: {example}")
        if planted.get(name, lines) != lines:
            counts[name, "planted", text.data, size][bool(find_traces(planted[name], [trace]))] += 1


def check_corpus(size: str, text: Text) -> None:
    pairs = list(zip(text.sources, text.lines, strict=True))
    faults: dict[Callable[[Sequence[Pair]], bool], list[Pair]] = {
        seems_swapped: [(other, english) for english, other in pairs],
        lacks_english: [(other, other) for _, other in pairs],
    }
    if size == "whole":
        faults[seems_unaligned] = list(zip(text.sources, shuffled(text.lines), strict=True))
    for check, planted in faults.items():
        counts[check.__name__, "good", text.data, size][check(pairs)] += 1
        counts[check.__name__, "planted", text.data, size][check(planted)] += 1


def check_output(size: str, text: Text, plant: bool = True) -> None:
    chrf = Chrf(text.references, text.language)
    checks = OutputChecks({Path(): text.references}, text.language)

    def fires(lines: list[str], words: str) -> bool:
        scores = chrf.from_many_sums(chrf.statistics(lines)).astype(np.float32)
        return any(words in doubt.cause for doubt in checks.on_output(lines, scores))

    for name, words in {"order": "aligned", "Unicode form": "Unicode"}.items():
        counts[name, "good", text.data, size][fires(text.lines, words)] += 1
    if not plant:
        return
    for change in (shuffled, shifted):
        counts["order", change.__name__, text.data, size][fires(change(text.lines), "aligned")] += 1
    decomposed = in_one_line(text.lines, lambda x: unicodedata.normalize("NFD", x))
    if decomposed != text.lines:
        counts["Unicode form", "planted", text.data, size][fires(decomposed, "Unicode")] += 1


if __name__ == "__main__":
    samples, entities, total = Path(sys.argv[1]), 0, 0
    for corpus in corpora(samples):
        entities += sum(unescape(line) != line for line in (*corpus.lines, *corpus.sources))
        total += 2 * len(corpus.lines)
        for size, part in parts(corpus):
            check_traces(size, part)
            check_corpus(size, part)
        if half := min(500, len(corpus.lines) // 2):
            lines = evenly_spaced(corpus.lines, 2 * half)
            unrelated = corpus._replace(lines=lines[:half], references=lines[half:])
            for size, part in parts(unrelated):
                check_output(size, part, plant=False)
    for output in outputs(samples):
        for size, part in parts(output):
            check_traces(size, part)
            check_output(size, part)
    cells = pd.Series({key: f"{x[True]}/{x.total()}" for key, x in counts.items()})
    table = cells.unstack(level=2, fill_value="")
    print(f"\nFiles on which each check fires, of those tried\n{table.to_string()}")
    print(f"Decoding entities changes {entities} of {total:,} lines of the corpora")
