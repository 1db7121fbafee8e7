"""Counts of output lines that are plainly wrong, whatever they score."""

import re
from collections.abc import Sequence
from itertools import pairwise

from pivotlab.engines.model.conventions import match_key

_LOOP = re.compile(r"([^\W\d].{1,39}?)\1{3}")  # a stretch of up to 40 letters, four times running


def count_faults(
    lines: Sequence[str], references: Sequence[str], sources: Sequence[str] | None
) -> dict[str, int | None]:
    """Count the faults that the references do not share. Without sources, copies are unknown."""
    pairs, copied = list(zip(lines, references, strict=True)), None
    if sources is not None:
        alike = (x for x in zip(lines, sources, references, strict=True) if _may_be_copy(*x[:2]))
        copied = sum(match_key(x) == match_key(source) != match_key(y) for x, source, y in alike)
    return {
        "empty": sum(bool(reference.strip()) for line, reference in pairs if not line.strip()),
        "copied": copied,
        "repeating": sum(_repeats(line) and not _repeats(reference) for line, reference in pairs),
    }


def _may_be_copy(line: str, source: str) -> bool:
    starts = [match_key(text[:12])[:4] for text in (line, source)]
    return starts[0].startswith(starts[1]) or starts[1].startswith(starts[0])


def _repeats(line: str) -> bool:
    words = line.split()
    # The search is slow, and pointless unless pairs of words recur or the line lacks spaces.
    is_suspect = len(words) - len(set(pairwise(words))) > 2 or len(line) > 20 * len(words)
    return is_suspect and bool(_LOOP.search(f"{line} "))
