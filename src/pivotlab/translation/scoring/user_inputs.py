"""Prepare the options and folders that the commands `score` and `evaluate` share."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from pivotlab.core.files import UTF8, read_lines, stream_lines, visible_files, write_lines
from pivotlab.core.settings import validate
from pivotlab.translation.corpus.alignment import aligned_length
from pivotlab.translation.scoring.detection.building import adopt_detector
from pivotlab.translation.scoring.directions import ScoreSettings
from pivotlab.translation.scoring.targets import Text


def score_settings(spbleu: str | None, comet: str | None, text: Text, ter: bool) -> ScoreSettings:
    model = {"checkpoint": comet} if comet else None
    return validate(
        ScoreSettings, {"spbleu": spbleu, "comet": model, "references": text, "ter": ter}, ""
    )


def in_utf8(path: Path, encoding: str, scratch: Path) -> Path:
    """Return a file or a folder if it is in UTF-8, or else a UTF-8 copy in `scratch`."""
    if encoding == UTF8 or not path.exists():
        return path
    copy = scratch / path.resolve().relative_to(path.resolve().anchor)
    if not path.is_dir():
        write_lines(copy, stream_lines(path, encoding))
        return copy
    copy.mkdir(parents=True, exist_ok=True)
    for file in visible_files(path, "**/*.[tT][xX][tT]"):
        write_lines(copy / file.relative_to(path), stream_lines(file, encoding))
    return copy


def optional_detector(
    model: str | None, references: Mapping[str, Path], folder: Path
) -> tuple[dict[str, pd.DataFrame], Path | None]:
    if not model:
        return {}, None
    lines = {code: read_lines(x)[: aligned_length([x])] for code, x in references.items()}
    return {"detector": adopt_detector(model, lines, folder)}, folder
