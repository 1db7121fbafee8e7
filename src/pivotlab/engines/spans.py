"""Protected spans: placeholders, tags, addresses and emoji, which must come through unchanged."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, islice
from typing import Self

import regex

from pivotlab.engines.punctuation import SPAN

# What plays no part in a sentence's grammar. At the start or end of one, the engine never sees it.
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
_MARK = "[{}]"
_MARKED = regex.compile(r"(\s*+)[\[［【] ?(\d+) ?[\]］】](\s*+)")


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
        own, first, last = list(islice(spans, len(texts) - 1)), 0, len(texts) - 1
        while first < last and not texts[first].strip() and _ORNAMENTS.fullmatch(own[first]):
            first += 1
        while first < last and not texts[last].strip() and _ORNAMENTS.fullmatch(own[last - 1]):
            last -= 1
        whole = [part for pair in zip(texts, [*own, ""], strict=True) for part in pair]
        kept = texts[first : last + 1]
        before, after = "".join(whole[: 2 * first]), "".join(whole[2 * last + 1 :])
        if kept[0].startswith(" "):
            before += " "
        if kept[-1].endswith(" "):
            after = " " + after
        kept[0] = kept[0].lstrip()
        kept[-1] = kept[-1].rstrip()
        return cls(tuple(kept), tuple(own[first:last]), before, after)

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
        found = [places[n] for x in _MARKED.finditer(translation) if (n := int(x[2])) in places]
        tags = [place for place in found if self.spans[place][0] == "<"]
        if sorted(found) != list(range(len(self.spans))) or tags != sorted(tags):
            return None

        def span(match: regex.Match[str]) -> str:
            if (place := places.get(int(match[2]))) is None:
                return str(match[0])
            # A tag clings to the words that it did in the source.
            own, left, right = self.spans[place], self.texts[place], self.texts[place + 1]
            space_before = "" if own[0] == "<" and left[-1:] != " " else match[1]
            space_after = "" if own[-1] == ">" and right[:1].isalnum() else match[3]
            return f"{space_before}{own}{space_after}"

        return self.before + str(_MARKED.sub(span, translation)) + self.after

    def joined(self, translations: Mapping[str, str]) -> str:
        """Return the sentence with each of its `pieces` replaced, if it is in `translations`."""
        texts = (x.replace(_piece(x), translations.get(_piece(x), _piece(x))) for x in self.texts)
        parts = (part for pair in zip(texts, [*self.spans, ""], strict=True) for part in pair)
        return self.before + "".join(parts) + self.after

    def _numbers(self) -> list[int]:
        taken = {int(match[2]) for text in self.texts for match in _MARKED.finditer(text)}
        return list(islice((n for n in count(1) if n not in taken), len(self.spans)))
