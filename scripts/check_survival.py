"""Count how often the checks of translations name a good line, and how often a damaged one.

Give the folder of samples that `real_data.py` describes. A line that is named counts as a false
alarm, although some are errors of the translator or the system. Corpora are checked in both
directions. The damage is one digit raised by one, or a line of the next language in its place.
"""

import re
import sys
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import pandas as pd
from real_data import Text, corpora, outputs

from pivotlab.core.languages import ENGLISH
from pivotlab.engines.external.replies import Failure, sounds_like_refusal, translation_in_chat
from pivotlab.engines.text.survival import has_changed_numbers, has_lost_spans, is_other_language

counts = defaultdict[tuple[str, str], Counter[bool]](Counter)


def check_good(data: str, text: str, translation: str, target: str) -> None:
    checks = {
        "numbers": has_changed_numbers(text, translation),
        "placeholders": has_lost_spans(text, translation),
        "language": is_other_language(translation, target),
        "no translation": isinstance(translation_in_chat(translation, text, target), Failure),
        "translated back": sounds_like_refusal(translation),
    }
    for check, is_named in checks.items():
        counts[f"good: {check}", data][is_named] += 1


def check_damaged(text: Text, other: Text) -> None:
    for source, line in zip(text.sources, text.lines, strict=True):
        if (digit := re.search("[1-8]", line)) and digit[0] in source:
            damaged = line.replace(digit[0], str(int(digit[0]) + 1), 1)
            counts["damaged: numbers", text.data][has_changed_numbers(source, damaged)] += 1
    if (other.data, other.language != text.language) == (text.data, True):
        for line in other.lines[:200]:
            counts["damaged: language", text.data][is_other_language(line, text.language)] += 1


if __name__ == "__main__":
    samples, latest = Path(sys.argv[1]), dict[str, Text]()
    for text in chain(corpora(samples), outputs(samples)):
        for source, line in zip(text.sources, text.lines, strict=True):
            if source.strip() and line.strip():
                check_good(text.data, source, line, text.language)
                if not text.references:
                    check_good(text.data, line, source, ENGLISH)
        check_damaged(text, latest.get(text.data, text))
        latest[text.data] = text
    cells = {
        key: f"{x[True]} of {x.total()} ({x[True] / x.total():.2%})" for key, x in counts.items()
    }
    print(pd.Series(cells).unstack().fillna("").to_string())
