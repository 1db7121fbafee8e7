"""Finding the ends of sentences from punctuation, in any script and in linear time.

Every mark that Unicode counts as a sentence terminal ends one, unless the words around it show an
abbreviation, an initial, an ordinal or a quotation inside a sentence.
Thai has no such mark, and is split only at a space beside a word that often ends or starts one.
"""

from collections.abc import Iterator
from functools import cache

import regex

from pivotlab.core.varieties import any_language

SPAN = "\ufffc"  # stands for a protected span, such as a tag, while a line is split

# Languages that write an ordinal as a number and a full stop.
_DOTTED_ORDINALS = {
    "bs",
    "cs",
    "da",
    "de",
    "et",
    "eu",
    "fi",
    "fo",
    "hr",
    "hu",
    "is",
    "lb",
    "ltg",
    "lv",
    "nn",
    "no",
    "pl",
    "sk",
    "sl",
    "sr",
    "szl",
    "tr",
}
_ENDING = regex.compile(
    r"""
    (?P<marks> (?: [\p{Sentence_Terminal}…\u037e།༎] | ፡፡
        # What people type in place of their script's own mark:
        | (?<=\p{Greek}[\p{M}»)]?) ; | (?<=\p{Armenian}) : | (?<=\p{Ethiopic}\ ?) ::
        | (?<=[\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}]\ ?) \|
        | (?<=(?:ہے|یں|یا|[ھگ][ایے])) -(?=\ )
    )++ )
    (?: [\p{Pe}\p{Pi}\p{Pf}"'\p{Cf}]++(?=\s|\ufffc|$) | [\p{Pe}”’\p{Cf}] | \ [»”"](?=\s|$) )*+
    """,
    regex.VERBOSE,
)
_THAI_ENDING = regex.compile(
    r"(?<=\L<last>) (?=\p{Thai})(?!\L<joining>)|(?<=\p{Thai}) (?=\L<first>)",
    last=("ครับ", "ค่ะ", "คะ", "ได้", "ด้วย", "เท่านั้น", "เลย", "เช่นกัน", "ไว้", "เอง"),
    first=(
        "อย่างไรก็",
        "นอกจากนี้",
        "หลังจากนั้น",
        "ขณะนี้",
        "ตัวอย่างเช่น",
        "โดยทั่วไป",
        "เขา",
        "เรา",
        "ผม",
        "ฉัน",
        "หาก",
        "ถ้า",
        "แม้",
        "เมื่อ",
        "ในปี",
        "ในช่วง",
    ),
    joining=(
        "และ",
        "หรือ",
        "แต่",
        "ซึ่ง",
        "โดย",
        "เพื่อ",
        "ที่",
        "เช่น",
        "เพราะ",
        "เนื่องจาก",
        "จึง",
        "ก็",
        "จะ",
        "ได้",
        "ว่า",
        "รวม",
        "พร้อม",
        "ทำให้",
        "ใน",
        "จน",
        "แล้ว",
        "ทั้ง",
        "ของ",
        "กับ",
        "เป็น",
    ),
)
_WORD_BEFORE = regex.compile(r"[\w.°]*\Z", regex.REVERSE)
_NEXT = regex.compile(r"[^\p{L}\p{N}]{0,12}+(\w*+)(\.?)")
_LOWER = regex.compile(r"(?!\p{Georgian})\p{Ll}")  # Georgian starts no sentence with a capital
_NO_VOWEL = regex.compile(r"(?i:[b-df-hj-np-tv-xz])[b-df-hj-np-tv-xz]{1,2}")  # as in Mr or dhr
_UNITS = {"km", "cm", "mm", "kg", "mph", "kph", "pm"}
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_NO_FULL_STOP = regex.compile(r"[\p{Thai}\p{Lao}\p{Ethiopic}]")  # there it only abbreviates
_SHORT = 5  # letters of the longest word that a lower-case word after it shows to be abbreviated


def sentence_ends(text: str, language: str) -> list[int]:
    """Return the places in a line at which one sentence ends and another begins."""
    language = any_language(language)
    ends = set(_marked_ends(text, language))
    if language == "th":
        ends.update(match.start() for match in _THAI_ENDING.finditer(text))
    return sorted(ends)


def _marked_ends(text: str, language: str) -> Iterator[int]:
    start = 0  # of the current sentence
    has_capitals = text != text.lower()
    for ending in _ENDING.finditer(text):
        at, end = ending.span()
        marks = ending["marks"]
        word_before = _WORD_BEFORE.search(text[max(start, at - 30) : at])[0]
        word_after, its_full_stop = _NEXT.match(text, end).groups()
        if not word_after or not any(map(str.isalpha, text[max(start, at - 100) : at])):
            continue
        # A word in lower case suggests that the sentence goes on, except Afrikaans's article 'n.
        is_lower = has_capitals and bool(_LOWER.match(word_after))
        goes_on = is_lower and (language, word_after) != ("af", "n")
        if not marks.isascii() and marks != "…":
            ends = True
        elif not text[end].isspace():
            before_span = text[end] == SPAN and not goes_on
            before_unspaced_script = marks != "." and bool(_UNSPACED.match(text, end))
            ends = before_span or before_unspaced_script
        elif marks != ".":
            is_quoted = end > ending.end("marks")
            is_ellipsis = marks[0] in ".…"
            ends = not (goes_on and (is_quoted or is_ellipsis))
        elif word_before.isdigit():
            is_ordinal = language in _DOTTED_ORDINALS and len(word_before) <= 3
            ends = not goes_on and not is_ordinal
        elif goes_on and len(word_before) <= _SHORT:
            ends = False
        else:
            ends = not _is_abbreviation(word_before, word_after, bool(its_full_stop), language)
        if ends:
            start = end
            yield end


def _is_abbreviation(word: str, following: str, is_dotted: bool, language: str) -> bool:
    """Judge the word before a full stop. `is_dotted` says whether one follows the next word too."""
    if not word or word in _UNITS:
        return False
    always, before_numbers = _abbreviations(language)
    if word in always or (word in before_numbers and following[0].isdigit()):
        return True
    if len(word) <= 2 and word.islower() and following[0].isdigit():  # as in ca. 10
        return True
    if _NO_VOWEL.fullmatch(word) or _NO_FULL_STOP.match(word[-1]):
        return True
    if "." in word:  # as in U.S. or z.B.
        return all(_letters(part) <= 2 for part in word.split(".")) and not word[-1].isdigit()
    if len(word) == 1 and word.isupper():  # an initial
        return True
    return is_dotted and _letters(word) <= 2 and _letters(following) <= 2  # as in z. B.


def _letters(word: str) -> int:
    """Count a word's letters, each together with its combining marks."""
    return len(regex.findall(r"\X", word))


@cache
def _abbreviations(language: str) -> tuple[set[str], set[str]]:
    """Return Moses's abbreviations: those that end no sentence, and those that precede numbers."""
    from sacremoses.corpus import NonbreakingPrefixes

    entries = [line.split() for line in NonbreakingPrefixes().words(language)]
    always = {entry[0] for entry in entries if len(entry) == 1}
    return always, {entry[0] for entry in entries} - always
