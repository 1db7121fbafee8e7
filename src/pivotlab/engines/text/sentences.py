"""Splitting text into sentences, and joining their translations."""

import re
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import MAX_LINE
from pivotlab.core.languages import LANGUAGES
from pivotlab.core.varieties import script_of
from pivotlab.engines.text.punctuation import sentence_ends

PUNCTUATION = "punctuation"  # pivotlab's own rules, and the default
RULES = "rules"  # spaCy's rule-based sentencizer

# Marks that end a sentence with no space after them, or that spaCy does not split off words.
_STOPS = ["。", "！", "？", "।", "॥", "؟", "۔", "።", "፧", "፡፡", "။"]
_CLOSERS = "”’」』）》"
# spaCy attaches punctuation to the previous sentence, even a quote or bracket that opens the next.
_OPENERS = re.compile(r"(?<=\s)[\"'“„‘‚«»¿¡(\[]+$|(?<=[。！？”」』])[“‘「『（《]+$")
# spaCy's own tokenizers for these need a plug-in, or would split Chinese at every decimal point.
_NEEDS_PLUGIN = {"ja", "ko", "th", "vi", "zh"}


def split_sentences(text: str, language: str, splitter: str) -> list[str]:
    """Split a line by `punctuation`, `rules`, or a spaCy pipeline such as `xx_sent_ud_sm`."""
    if splitter == PUNCTUATION:
        starts = [0, *sentence_ends(text, language)]
    elif splitter == RULES:
        starts = _spacy_starts(text, _sentencizer(language))
    else:
        starts = _spacy_starts(text, _installed_pipeline(splitter))
    pieces = (text[start:end].strip() for start, end in pairwise([*starts, len(text)]))
    return [piece for piece in pieces if piece]


def join_sentences(sentences: list[str], language: str) -> str:
    glue = "" if script_of(language) in ("Hans", "Hant", "Jpan") else " "
    return glue.join(filter(None, sentences))


def _spacy_starts(text: str, pipeline: Any) -> list[int]:
    """Return where each sentence starts, with any quotation mark or bracket that opens it."""
    starts = [0]
    with pipeline.memory_zone():  # otherwise spaCy keeps every word that it has ever seen
        found = [sentence.start_char for sentence in pipeline(text).sents]
    for start in found[1:]:
        opener = _OPENERS.search(text, starts[-1], start)
        starts.append(opener.start() if opener and not text[start].isspace() else start)
    return starts


@cache
def _sentencizer(language: str) -> Any:
    """Build a rule-based splitter. A language's own tokenizer, if usable, knows abbreviations."""
    import spacy
    from spacy.pipeline import Sentencizer
    from spacy.util import compile_infix_regex, compile_suffix_regex

    code = (LANGUAGES[language].cldr if language in LANGUAGES else language).partition("_")[0]
    has_tokenizer = code not in _NEEDS_PLUGIN and code.isalpha() and find_spec(f"spacy.lang.{code}")
    pipeline: Any = spacy.blank(code if has_tokenizer else "xx")
    pipeline.max_length = MAX_LINE
    marks = [*_STOPS, f"(?<=[。！？])[{_CLOSERS}]"]
    defaults, tokenizer = pipeline.Defaults, pipeline.tokenizer
    tokenizer.infix_finditer = compile_infix_regex([*marks, *defaults.infixes]).finditer
    tokenizer.suffix_search = compile_suffix_regex([*marks, *defaults.suffixes]).search
    pipeline.add_pipe(
        "sentencizer", config={"punct_chars": [*Sentencizer.default_punct_chars, *_STOPS]}
    )
    return pipeline


@cache
def _installed_pipeline(name: str) -> Any:
    import spacy

    try:
        return spacy.load(name)
    except OSError as error:
        raise PivotlabError(
            f"spaCy has no pipeline {name}. Install it with `python -m spacy download {name}`, "
            f"or set the splitter to `{PUNCTUATION}`."
        ) from error
