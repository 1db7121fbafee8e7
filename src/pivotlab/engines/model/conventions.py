"""Normalise and tokenise text for a translation model, and detokenise the model's output."""

import html
import re
import unicodedata
from functools import cache
from html.entities import html5
from typing import Any, Literal

import regex

# `moses-split-marks` is the convention of the released EC40 files and checkpoints: the Perl
# tokenizer that made them splits off viramas and nuktas as punctuation. sacremoses does not.
Convention = Literal["moses", "moses-split-marks"]

_INDIC = map(chr, range(0x900, 0xE00))
_NUKTA, _VIRAMA = 7, 9  # Unicode's combining classes
_MARKS = "".join(sign for sign in _INDIC if unicodedata.combining(sign) in (_NUKTA, _VIRAMA))
_MARK = re.compile(f" ?([{_MARKS}]) ?")
# A mark joins what follows only if that is an Indic letter, another mark or a joiner.
_WITHIN_WORD = r"(?=[\u0900-\u0dff\u200c\u200d])(?![\p{N}\p{P}])"
_SPLIT_MARK = regex.compile(f" ?([{_MARKS}])(?: {_WITHIN_WORD})?")
# Moses splits off these Indic, Arabic and Ethiopic marks, but its detokeniser does not rejoin them.
_CLOSING = re.compile(" ([।॥،؛؟۔።፣፤፥፦፧])")
_JOINER = re.compile(" ?([\u200c\u200d]) ?")
# Once white space is collapsed, each of Moses's normalisation rules needs one of these characters.
_NEEDS_NORMALISING = re.compile("[()%:;`'\"´„“”‚‘’«»–—…]")

# An HTML entity, such as `&amp;` or `&#39;`. Some corpora have `& amp ;` instead.
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,30});")
_SPLIT_ENTITY = re.compile(r"& ?(amp|apos|quot|lt|gt|nbsp|# ?\d{2,5}) ?;")

_SERBIAN = dict(
    zip(
        "абвгдђежзијклљмнњопрстћуфхцчџш",
        "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š".split(),  # noqa: SIM905
        strict=True,
    )
)
_SERBIAN_CAPITALS = {cyrillic.upper(): latin.capitalize() for cyrillic, latin in _SERBIAN.items()}
_TO_LATIN = str.maketrans(_SERBIAN | _SERBIAN_CAPITALS)


def in_study_script(text: str, language: str) -> str:
    """Convert Serbian to EC40's Latin script; FLORES-200 and part of Tatoeba use Cyrillic."""
    return text.translate(_TO_LATIN) if language == "sr" else text


def unescape(text: str) -> str:
    """Decode HTML entities, also those that were escaped twice. `R&D;` and `?a&copy=1` stay."""

    def decoded(entity: re.Match[str]) -> str:
        name = entity[1].replace(" ", "")
        is_known = name.startswith("#") or f"{name};" in html5
        return html.unescape(f"&{name};") if is_known else entity[0]

    while "&" in text:
        before = text
        text = _SPLIT_ENTITY.sub(decoded, _ENTITY.sub(decoded, text))
        if text == before:
            break
    return text


def normalise(text: str, language: str) -> str:
    """Apply Moses punctuation normalisation, and collapse each run of white space to one space."""
    text = " ".join(text.split())
    if not _NEEDS_NORMALISING.search(text):
        return text
    for pattern, replacement in _normaliser(language):
        text = pattern.sub(replacement, text)
    return text.strip()


def tokenise(text: str, language: str, convention: Convention = "moses") -> str:
    """Decode HTML entities, then tokenise as Moses does."""
    return _moses_tokens(unescape(text), language, convention)


def _moses_tokens(text: str, language: str, convention: Convention) -> str:
    """Normalise and tokenise text as Moses does, with aggressive hyphen splits and no escaping."""
    tokens = normalise(text, language)
    if not _word_characters(language).issuperset(tokens):
        tokens = _tokeniser(language).tokenize(
            tokens, aggressive_dash_splits=True, escape=False, return_str=True
        )
    if convention == "moses-split-marks":
        return " ".join(_MARK.sub(r" \1 ", tokens).split())
    return _JOINER.sub(r"\1", tokens)


def detokenise(tokens: str, language: str, convention: Convention = "moses") -> str:
    if convention == "moses-split-marks":
        tokens = _SPLIT_MARK.sub(r"\1", tokens)
    text = _moses("MosesDetokenizer", language).detokenize(tokens.split(), unescape=False)
    return _CLOSING.sub(r"\1", text)


def retokenise(text: str, language: str) -> str:
    """Tokenise and detokenise text like the paper's references, which leaves Indic words split."""
    tokens = _moses_tokens(text, language, "moses-split-marks").split()
    return str(_moses("MosesDetokenizer", language).detokenize(tokens, unescape=False))


@cache
def _normaliser(language: str) -> list[tuple[re.Pattern[str], str]]:
    """Compile sacremoses's normalisation rules once, to save it a regex lookup on every line."""
    rules = _moses("MosesPunctNormalizer", language).substitutions
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


@cache
def _tokeniser(language: str) -> Any:
    """Return sacremoses's tokeniser, patched not to rebuild its letter sets at every full stop."""
    tokeniser = _moses("MosesTokenizer", language)
    tokeniser.islower = set(tokeniser.IsLower).issuperset
    tokeniser.isanyalpha = set(tokeniser.IsAlpha).intersection
    return tokeniser


@cache
def _word_characters(language: str) -> frozenset[str]:
    """Return the letters, digits and space. Moses leaves a text of only these as it is."""
    return frozenset(_tokeniser(language).IsAlnum + " ")


@cache
def _moses(tool: str, language: str) -> Any:
    import sacremoses

    return getattr(sacremoses, tool)(lang=language)


class _Letters(dict[int, int | None]):
    """A table for `str.translate` that deletes everything but letters, marks and numbers."""

    def __missing__(self, code: int) -> int | None:
        return self.setdefault(code, code if unicodedata.category(chr(code))[0] in "LMN" else None)


_LETTERS = _Letters()


def match_key(text: str) -> str:
    """Return a key for matching sentences regardless of case, spacing and punctuation."""
    return unicodedata.normalize("NFKC", unescape(text)).casefold().translate(_LETTERS)
