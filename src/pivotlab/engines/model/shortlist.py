"""Vocabulary shortlists: for each target language, the subwords that a model may write.

Decoding then multiplies by only those rows of the output embeddings. The subwords of the source
text are allowed as well, so that names and numbers can be copied.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pivotlab.core.files import read_json, write_json

_FILE = "shortlists.json"
_COVERAGE = 0.999  # the share of a language's training tokens that its shortlist holds


def write_shortlists(model: Path, counts: Mapping[str, NDArray[np.int64]]) -> None:
    """Write each language's commonest subwords, given their `counts` in its training text."""
    shortlists = {}
    for language, frequencies in counts.items():
        ranked = np.sort(frequencies)[::-1]
        rarest_kept = ranked[np.searchsorted(ranked.cumsum(), _COVERAGE * ranked.sum())]
        ids = np.flatnonzero(frequencies >= max(rarest_kept, 1))
        shortlists[language] = " ".join(map(str, ids))
    write_json(model / _FILE, shortlists)


def read_shortlists(model: Path) -> dict[str, list[int]]:
    """Return the ids for each language. Only a model that pivotlab trained has any."""
    found = read_json(model / _FILE) if (model / _FILE).exists() else {}
    return {language: list(map(int, ids.split())) for language, ids in found.items()}
