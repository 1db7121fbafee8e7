"""The parts of a text that must come through a translation unchanged.

Protected spans, such as placeholders, tags, addresses and emoji, are masked while a sentence is
translated. The layout, which is indentation, list marks and fenced code, never reaches the engine.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Self

import regex

from pivotlab.engines.text.punctuation import SPAN

# Ornaments are spans that play no part in the grammar: tags, emoji and rules such as `--------`.
# Those at the start or end of a sentence are not sent to the engine at all.
_ORNAMENT = r"""
    </?[A-Za-z][\w:-]{0,50}(?:\s[^<>=]{1,100}=[^<>]{0,1000})?\s?/?>
    | [\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]
      [\ufe0f\u200d\U000e0020-\U000e007f]*+
    | (?P<mark>[^\w\s])(?P=mark){7,}+
    | \ufffc
"""
_ADDRESS = r"!\#-;=?-~\p{Latin}\p{Cyrillic}\p{Greek}"  # the characters of a web address
# A format specifier: its position or name, flags, width, precision, length and conversion.
_PRINTF = r"""
    % (?: \d{1,3}\$ | \(\w{1,60}\) )? [-+\#0,]{0,4} (?: \d{1,3} | \* )? (?: \.(?:\d{1,3}|\*) )?
    (?: hh? | ll? | [Ljzt] )? (?: [sd] | [cefgiorux@EFGX] (?![A-Za-z]{3}) )
"""
_SPANS = regex.compile(
    rf"""(?: {_ORNAMENT}
    | (?:https?://|www\.)[{_ADDRESS}]+(?<![.,;:!?)\]'])
    | (?<![\w.+-])[A-Za-z0-9_.+-]{{1,64}}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+
    | (?<!\w)@[A-Za-z0-9_]{{2,}}
    | \{{\{{[^{{}}]{{0,100}}\}}\}}
    | [$%\#]?\{{[\w.,!\[\]-]{{0,60}}(?::[\w.,:<>^=+\#%\ -]{{0,20}})?\}}
    | %% | (?<!\d\ ?){_PRINTF} | (?<!\d){_PRINTF}(?![A-Za-z])
    | &(?:[a-z]{{2,8}}|\#\w{{2,6}});
    | `[^`]{{1,200}}`
    )++""",
    regex.VERBOSE,
)
_ORNAMENTS = regex.compile(f"(?:{_ORNAMENT})++", regex.VERBOSE)
_MARK = "[{}]"  # what the engine sees in place of a span
_MARKED = regex.compile(r"(\s*+)[\[［【] ?(\d+) ?[\]］】](\s*+)")
_START = re.compile(r"\s*(?:(?:[-*+•>]|#{1,6})\s+)*")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


def find_spans(text: str) -> list[str]:
    return [match[0] for match in _SPANS.finditer(text)]


def hide_spans(text: str) -> str:
    """Replace each protected span by the one character `SPAN`."""
    return str(_SPANS.sub(SPAN, text))


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def _piece(text: str) -> str:
    """Leave out the spaces, and the punctuation that belongs to the span before."""
    return text.lstrip(" ,.;:!?").rstrip()


def _interleaved(texts: Sequence[str], spans: Sequence[str]) -> list[str]:
    """Return the first text, the first span, the second text, and so on to the last text."""
    parts = [texts[0]]
    for span, text in zip(spans, texts[1:], strict=True):
        parts += [span, text]
    return parts


@dataclass(frozen=True)
class Sentence:
    """A sentence as the `texts` around its protected `spans`, and the ornaments at its ends."""

    texts: tuple[str, ...]
    spans: tuple[str, ...] = ()
    before: str = ""
    after: str = ""

    @classmethod
    def of(cls, hidden: str, spans: Iterator[str]) -> Self:
        """Make a sentence from a part of `hide_spans`'s result, taking as many spans as it hid."""
        texts = hidden.split(SPAN)
        own = list(islice(spans, len(texts) - 1))
        first, last = 0, len(texts) - 1  # the texts that remain without the ornaments at the ends
        while first < last and not texts[first].strip() and _ORNAMENTS.fullmatch(own[first]):
            first += 1
        while first < last and not texts[last].strip() and _ORNAMENTS.fullmatch(own[last - 1]):
            last -= 1
        parts = _interleaved(texts, own)
        kept = texts[first : last + 1]
        before = "".join(parts[: 2 * first])
        after = "".join(parts[2 * last + 1 :])
        if kept[0].startswith(" "):
            before += " "
        if kept[-1].endswith(" "):
            after = " " + after
        kept[0] = kept[0].lstrip()
        kept[-1] = kept[-1].rstrip()
        return cls(tuple(kept), tuple(own[first:last]), before, after)

    @property
    def original(self) -> str:
        return self.before + "".join(_interleaved(self.texts, self.spans)) + self.after

    @property
    def pieces(self) -> list[str]:
        """Return the texts between the spans, which can be translated one by one."""
        return [_piece(text) for text in self.texts if has_words(text)]

    @property
    def masked(self) -> str:
        """Return the text for the engine, with a number in brackets in place of each span."""
        if not self.spans:
            return self.texts[0]
        parts = [self.texts[0]]
        for number, text in zip(self._numbers(), self.texts[1:], strict=True):
            parts += [" ", _MARK.format(number), " " if text[:1].isalnum() else "", text]
        return " ".join("".join(parts).split())

    def restored(self, translation: str) -> str | None:
        """Put the spans into the translation of `masked`. Return None if it lost one."""
        if not self.spans:
            return self.before + translation + self.after
        places = {number: place for place, number in enumerate(self._numbers())}
        numbers = [int(match[2]) for match in _MARKED.finditer(translation)]
        found = [places[number] for number in numbers if number in places]
        tags = [place for place in found if self.spans[place][0] == "<"]
        if sorted(found) != list(range(len(self.spans))) or tags != sorted(tags):
            return None

        def unmasked(match: regex.Match[str]) -> str:
            place = places.get(int(match[2]))
            if place is None:
                return str(match[0])
            # A tag clings to the words that it did in the source.
            span = self.spans[place]
            left, right = self.texts[place], self.texts[place + 1]
            space_before = "" if span[0] == "<" and left[-1:] != " " else match[1]
            space_after = "" if span[-1] == ">" and right[:1].isalnum() else match[3]
            return f"{space_before}{span}{space_after}"

        return self.before + str(_MARKED.sub(unmasked, translation)) + self.after

    def joined(self, translations: Mapping[str, str]) -> str:
        """Return the sentence with each of its `pieces` replaced, if it is in `translations`."""
        texts = []
        for text in self.texts:
            piece = _piece(text)
            texts.append(text.replace(piece, translations.get(piece, piece)))
        return self.before + "".join(_interleaved(texts, self.spans)) + self.after

    def _numbers(self) -> list[int]:
        """Return a number for each span, avoiding those that the text itself has in brackets."""
        taken = {int(match[2]) for text in self.texts for match in _MARKED.finditer(text)}
        free = (number for number in count(1) if number not in taken)
        return list(islice(free, len(self.spans)))


def margins(line: str) -> tuple[str, str, str]:
    """Split a line into its indentation with any list mark, its text, and its trailing space."""
    end = len(line.rstrip())
    match = _START.match(line, 0, end)
    start = match.end() if match else 0
    return line[:start], line[start:end], line[end:]


def code_lines(lines: Iterable[str]) -> set[int]:
    """Return the indices of the lines of code that is fenced as in Markdown, with the fences.

    A fence that is never closed opens no block, so that it cannot keep the rest untranslated.
    """
    code: set[int] = set()
    fence, first = "", 0
    for index, line in enumerate(lines):
        if not fence:
            if opening := _FENCE.match(line):
                fence, first = opening[1], index
        elif line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            code.update(range(first, index + 1))
            fence = ""
    return code


def without_code(text: str) -> str:
    lines = text.split("\n")
    code = code_lines(lines)
    return "\n".join(line for index, line in enumerate(lines) if index not in code)
