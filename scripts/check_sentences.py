"""Count the errors of sentence splitters on FLORES-200's lines, joined in pairs.

A miss is a pair that is not split at its join. A cut is a split inside a line whose English
original is one sentence. Many cuts are right, because translators split sentences, so they bound
the wrong ones from above. Give a folder of line-aligned files named by language, such as
FLORES-200's `devtest`. The peers are measured if they are installed.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path

import pandas as pd

from pivotlab.core.files import read_lines, visible_files
from pivotlab.core.languages import ENGLISH
from pivotlab.core.varieties import any_language
from pivotlab.engines.text.sentences import PUNCTUATION, RULES, join_sentences, split_sentences

Splitter = Callable[[str, str], Iterable[str]]  # takes a text and its language

PEERS: dict[str, Splitter] = {
    "sentencex": lambda text, code: import_module("sentencex").segment(code, text),
    "icu4py": lambda text, code: import_module("icu4py.breakers").SentenceBreaker(
        text, f"{code}@ss=standard"
    ),
    "blingfire": lambda text, code: import_module("blingfire").text_to_sentences(text).split("\n"),
}


def letters(text: str) -> int:
    return len("".join(text.split()))


def errors(split: Splitter, lines: list[str], language: str, single: list[bool]) -> Counter[str]:
    found = Counter(misses=0, cuts=0)
    for first in range(0, len(lines) - 1, 2):
        pair = [line.strip() for line in lines[first : first + 2]]
        text, join = join_sentences(pair, language), letters(pair[0])
        ends = set(accumulate(map(letters, split(text, language)))) - {letters(text)}
        found["misses"] += join not in ends
        found["cuts"] += sum(single[first + (end > join)] for end in ends - {join})
    return found


if __name__ == "__main__":
    paths = [path for folder in sys.argv[1:] for path in visible_files(Path(folder))]
    texts = {any_language(path.stem): read_lines(path) for path in paths}
    single = [not re.search(r"""[.!?]["”’')]*\s""", line.strip()) for line in texts[ENGLISH]]
    splitters: dict[str, Splitter] = {
        name: partial(split_sentences, splitter=name) for name in (PUNCTUATION, RULES)
    }
    splitters |= {name: split for name, split in PEERS.items() if find_spec(name)}
    counts = {
        name: pd.DataFrame({x: dict(errors(split, y, x, single)) for x, y in texts.items()}).T
        for name, split in splitters.items()
    }
    table = pd.concat(counts, axis="columns")
    table.loc["total"] = table.sum()
    print(f"{len(texts)} languages, {len(single) // 2} pairs each\n{table.to_string()}")
