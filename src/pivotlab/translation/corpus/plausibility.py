"""Check that a user's parallel text is what its names say, before a model is trained on it."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from pivotlab.core.errors import PivotlabError
from pivotlab.core.identification import langid
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.runtime.console import log
from pivotlab.translation.corpus.traces import CONTROL_CODES, MOJIBAKE, SUBWORD_MARKS, find_traces

Pair = tuple[str, str]  # English first

_EXAMINED = 2000  # how many pairs from the start of a corpus are checked
_IDENTIFIED = 100  # how many of those, evenly spaced, have their language identified
_CERTAIN = 20  # with fewer pairs, sides that seem swapped get a warning and not an error
_FEWEST_PAIRS = 100  # with fewer pairs, the lengths of the two sides are not correlated
_LOWEST_CORRELATION = 0.3


def check_pairs(
    pairs: Iterable[Pair], english_side: str, other_side: str, tokenised: bool = False
) -> None:
    """Refuse a corpus whose sides are swapped, and warn of what else looks wrong with it.

    `english_side` and `other_side` are what the messages call its two sides.
    """
    sample = list(islice(pairs, _EXAMINED))
    filled = [(english, other) for english, other in sample if english.strip() and other.strip()]
    if seems_swapped(filled):
        message = (
            f"English seems to be in {other_side}, and another language in {english_side}. "
            "Swap the two"
        )
        if len(filled) >= _CERTAIN:
            raise PivotlabError(message)
        log.warning(message)
    elif lacks_english(filled):
        log.warning("The text in %s does not seem to be English", english_side)
    if seems_unaligned(filled):
        log.warning(
            "The lines of %s and %s seem not to be aligned: their lengths are unrelated",
            english_side,
            other_side,
        )
    traces = [MOJIBAKE, CONTROL_CODES]
    if not tokenised:
        traces.append(SUBWORD_MARKS)
    for index, side in enumerate((english_side, other_side)):
        for doubt in find_traces([pair[index] for pair in sample], traces):
            log.warning("In the first %d pairs, %s", len(sample), doubt.describe(side))


def seems_swapped(pairs: Sequence[Pair]) -> bool:
    """Say whether the second side is English, and the first is not."""
    if not pairs:
        return False
    first, second = zip(*pairs, strict=True)
    return not _is_english(first) and _is_english(second)


def lacks_english(pairs: Sequence[Pair]) -> bool:
    """Say whether there is enough text to tell that the first side is not English."""
    return len(pairs) >= _CERTAIN and not _is_english([english for english, _ in pairs])


def seems_unaligned(pairs: Sequence[Pair]) -> bool:
    """Say whether the lengths of the two sides are unrelated, unlike those of translations."""
    lengths = np.log1p([[len(side) for side in pair] for pair in pairs])
    if len(pairs) < _FEWEST_PAIRS or not np.ptp(lengths, axis=0).all():
        return False
    return bool(np.corrcoef(lengths.T)[0, 1] < _LOWEST_CORRELATION)


def _is_english(lines: Sequence[str]) -> bool:
    text = " ".join(line[:200] for line in evenly_spaced(lines, _IDENTIFIED))
    # Nigerian Pidgin shares most of its words with English, and often outranks it.
    return langid(probabilities=False).classify(text.lower())[0] in (ENGLISH, "pcm")
