"""Checks of what must survive a translation, whatever engine made it.

They compare a finished translation with its source: their numbers, their protected spans, and the
language that came out. `scripts/check_survival.py` measures how often they are wrong.
"""

import math
import unicodedata
from collections import Counter
from functools import cache

import regex

from pivotlab.core.identification import langid
from pivotlab.core.varieties import bcp47
from pivotlab.engines.text.spans import find_spans, has_words, hide_spans, without_code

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
    has_clock_time = bool(_CLOCK.search(both))
    text, translation = _plain_digits(text), _plain_digits(translation)
    before, after = _numbers(text), _numbers(translation)
    lost, new = before - after, after - before
    if has_clock_time:  # 5:00 pm is 17 h
        hours = {int(number) % 12 for number in after if len(number) <= 2} | {0}
        lost = {number for number in lost if not _is_one_of_the_hours(number, hours)}
    if _MYRIADS.search(both):  # 25 million is 2500万
        digits = "".join(_DIGIT.findall(translation))
        lost = {number for number in lost if number.rstrip("0") not in digits}
    if lost and new:
        return True
    if any(len(number) > 2 and len(number.rstrip("0")) > 1 for number in lost):
        return True
    if has_clock_time:
        return False
    fractions, written = _decimals(text), _decimals(translation)  # 0.05 has the digits of 0.5
    return bool(fractions - written and written - fractions)


def _is_one_of_the_hours(number: str, hours: set[int]) -> bool:
    """Say whether a number is one of `hours` on a dial of twelve."""
    return len(number) <= 2 and int(number) <= 24 and int(number) % 12 in hours


def has_lost_spans(text: str, translation: str) -> bool:
    """Say whether a placeholder, tag, address or emoji of the text is not in its translation."""
    spans = Counter(find_spans(text))
    return any(translation.count(span) < count for span, count in spans.items())


def is_other_language(translation: str, target: str) -> bool:
    """Say whether a text is clearly not in `target`, as far as py3langid knows that language."""
    words = hide_spans(without_code(translation))[:_MOST_LETTERS]
    labels = _labels(target)
    if not labels or not has_words(words):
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

    code = bcp47(language).partition("-")[0]
    known = langid(probabilities=False).labels
    if code not in known:
        return []
    family = MACROLANGUAGES.get(code, code)
    return [label for label in known if MACROLANGUAGES.get(label, label) == family]
