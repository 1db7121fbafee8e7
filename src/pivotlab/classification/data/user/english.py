"""Checking that rows which name no language are English, before they are read as English."""

from collections import Counter
from collections.abc import Sequence

from pivotlab.core.identification import langid
from pivotlab.core.sampling import chunks, evenly_spaced
from pivotlab.core.varieties import any_language

_TEXTS, _PASSAGE = 300, 10  # the texts that are examined, and how many are joined into a passage
_CHARACTERS = 200  # that are read of each text
# The identifier takes lists of English names for Nigerian Pidgin, and codes for no language.
_LIKE_ENGLISH = ("en", "pcm", "zxx")
_UNLIKELY = 0.01  # a passage is not English if English has a lower probability
_LIKELY = 0.1  # the mean probability from which another language is named


def other_languages(texts: Sequence[str]) -> list[str]:
    """Return the likely languages of texts that are mostly not English, with the likeliest first.

    The list is empty if they may be English. Short texts are hard to identify, so several are
    joined into each passage.
    """
    sample = [text[:_CHARACTERS] for text in evenly_spaced(list(dict.fromkeys(texts)), _TEXTS)]
    passages = [
        dict(langid(probabilities=True).rank(" ".join(part))) for part in chunks(sample, _PASSAGE)
    ]
    foreign = [x for x in passages if sum(x[code] for code in _LIKE_ENGLISH) < _UNLIKELY]
    if len(foreign) <= len(passages) / 2:
        return []
    sums = Counter[str]()
    for probabilities in foreign:
        sums.update(probabilities)
    likely = [code for code, total in sums.most_common() if total >= _LIKELY * len(foreign)]
    return list(map(any_language, likely))
