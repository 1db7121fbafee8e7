"""The files of text pairs that an engine is adapted on: a JSON array a line, English first."""

import json
from collections.abc import Iterable
from pathlib import Path

from pivotlab.core.files import write_lines


def write_pairs(path: Path, pairs: Iterable[tuple[str, str]]) -> None:
    """`<sep>` will stand between the lines of a text."""
    write_lines(path, (json.dumps(pair, ensure_ascii=False) for pair in pairs))
