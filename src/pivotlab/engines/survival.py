"""The check, for every kind of engine, of what must survive a translation.

It compares a finished translation with its source: their numbers, their protected spans, and the
language that came out. `scripts/check_survival.py` measures how often it is wrong.
"""

import math
import unicodedata
from collections import Counter
from functools import cache

import regex

from pivotlab.core.identification import langid
from pivotlab.core.varieties import bcp47
from pivotlab.engines.layout import without_code
from pivotlab.engines.spans import find_spans, hide_spans

_DIGIT = regex.compile(r"\d")  # of any script, but no superscript
# Digits in groups of three, or of two and then three as in India, with any separator.
_GROUPED = regex.compile(r"(?<!\d)[1-9]\d{0,2}(?:(?:,\d\d){0,4}[.,'’٬،\s]\d{3})++(?!\d)")
_DECIMAL = regex.compile(r"(?<![\d.,])(\d++)[.,٫](\d++)(?![.,]\d)")
_CLOCK = regex.compile(r"(?i)\d:\d\d|\d ?[ap]\.? ?m\b")
_MYRIADS = regex.compile(r"\d ?[千万萬亿億천만억]")

_MOST_LETTERS = 2000  # that the language identifier reads
# By how much another language's log-probability must exceed the target's, for each square root of
# a text's bytes. It was chosen on the dev sets of FLORES-200 and MASSIVE.
_CLEAR_LEAD = 4


def has_changed_numbers(text: str, translation: str) -> bool:
    """Say whether a number of the text is missing from its translation, or has become another.

    A number that is missing while no other has appeared may have been spelt out. It counts only if
    it is above 100 and is not round, because such numbers rarely are.
    """
    if not _DIGIT.search(text):
        return False
    both = f"{text} {translation}"
    text, translation = _plain_digits(text), _plain_digits(translation)
    before, after = _numbers(text), _numbers(translation)
    lost, new = before - after, after - before
    if _CLOCK.search(both):  # 5:00 pm is 17 h
        on_the_dial = {str(int(x) % 12) for x in after if len(x) < 3} | {"0"}
        lost = {x for x in lost if len(x) > 2 or int(x) > 24 or str(int(x) % 12) not in on_the_dial}
    if _MYRIADS.search(both):  # 25 million is 2500万
        lost = {x for x in lost if x.rstrip("0") not in "".join(regex.findall(r"\d", translation))}
    if (lost and new) or any(len(x) > 2 and len(x.rstrip("0")) > 1 for x in lost):
        return True
    fractions, written = _decimals(text), _decimals(translation)  # 0.05 has the digits of 0.5
    return bool(fractions - written and written - fractions) and not _CLOCK.search(both)


def has_lost_spans(text: str, translation: str) -> bool:
    """Say whether a placeholder, tag, address or emoji of the text is not in its translation."""
    return any(translation.count(span) < n for span, n in Counter(find_spans(text)).items())


def is_other_language(translation: str, target: str) -> bool:
    """Say whether a text is clearly not in `target`, as far as py3langid knows that language."""
    words = hide_spans(without_code(translation))[:_MOST_LETTERS]
    labels = _labels(target)
    if not labels or not any(map(str.isalpha, words)):
        return False
    scores = {
        label: score for label, score in langid(probabilities=False).rank(words) if label != "zxx"
    }
    lead = max(scores.values()) - max(scores[label] for label in labels)
    return bool(lead > _CLEAR_LEAD * math.sqrt(len(words.encode(errors="replace"))))


def _plain_digits(text: str) -> str:
    """Write all digits in ASCII, and without separators between their groups."""
    text = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), text)
    return str(_GROUPED.sub(lambda number: "".join(_DIGIT.findall(number[0])), text))


def _numbers(text: str) -> set[str]:
    """Return each run of digits, so that dates and times may be reordered and punctuated anew."""
    return {digits.lstrip("0") or "0" for digits in regex.findall("[0-9]+", text)}


def _decimals(text: str) -> set[tuple[str, str]]:
    return {(whole, fraction.rstrip("0")) for whole, fraction in _DECIMAL.findall(text)}


@cache
def _labels(language: str) -> list[str]:
    """Return the identifier's labels for a language and its varieties, such as Egyptian Arabic."""
    from langcodes.data_dicts import MACROLANGUAGES

    code, known = bcp47(language).partition("-")[0], langid(probabilities=False).labels
    if code not in known:
        return []
    family = MACROLANGUAGES.get(code, code)
    return [label for label in known if MACROLANGUAGES.get(label, label) == family]
