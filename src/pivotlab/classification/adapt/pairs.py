"""The files of text pairs that an engine is adapted on: one JSON array per line, English first."""

import json
from collections.abc import Iterable
from pathlib import Path

from pivotlab.core.files import write_lines


def write_pairs(path: Path, pairs: Iterable[tuple[str, str]]) -> None:
    """Write (English, other language) pairs. Line breaks in a text become `<sep>` in training."""
    write_lines(path, (json.dumps(pair, ensure_ascii=False) for pair in pairs))
