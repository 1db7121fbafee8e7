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
    values = {"spbleu": spbleu, "comet": model, "references": text, "ter": ter}
    return validate(ScoreSettings, values, "")


def in_utf8(path: Path, encoding: str, scratch: Path) -> Path:
    """Copy a file, or a folder's text files, from `--encoding` into UTF-8, which scoring reads."""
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
    """Open the language detector that `--detector` names, and test it on the references."""
    if not model:
        return {}, None
    lines = {code: read_lines(path)[: aligned_length([path])] for code, path in references.items()}
    return {"detector": adopt_detector(model, lines, folder)}, folder
