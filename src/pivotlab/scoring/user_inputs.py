"""Prepare the options and folders that the commands `score` and `evaluate` share."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from pivotlab.core.files import UTF8, read_lines, stream_lines, visible_files, write_lines
from pivotlab.core.settings import validate
from pivotlab.scoring.detection.building import adopt_detector
from pivotlab.scoring.directions import ScoreSettings, Text


def score_settings(spbleu: str | None, comet: str | None, text: Text) -> ScoreSettings:
    model = {"checkpoint": comet} if comet else None
    return validate(ScoreSettings, {"spbleu": spbleu, "comet": model, "references": text}, "")


def in_utf8(folder: Path, encoding: str, scratch: Path) -> Path:
    """Return the folder if it is in UTF-8, or else a UTF-8 copy of its text files in `scratch`."""
    if encoding == UTF8:
        return folder
    copy = scratch / folder.resolve().name
    copy.mkdir(parents=True)
    for path in visible_files(folder, "**/*.[tT][xX][tT]"):
        write_lines(copy / path.relative_to(folder), stream_lines(path, encoding))
    return copy


def optional_detector(
    model: str | None, references: Mapping[str, Path], folder: Path
) -> tuple[dict[str, pd.DataFrame], Path | None]:
    if not model:
        return {}, None
    lines = {code: read_lines(path) for code, path in references.items()}
    return {"detector": adopt_detector(model, lines, folder)}, folder
