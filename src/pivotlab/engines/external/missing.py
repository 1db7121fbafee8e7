"""Listing the texts that saved translations lack, so that they can be translated elsewhere."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import bcp47
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Segment, TranslationJob
from pivotlab.runtime.console import log
from pivotlab.userfiles.formats import TableSource
from pivotlab.userfiles.output import write_rows
from pivotlab.userfiles.tables import Table, read_user_table

COLUMNS = ["src", "tgt", "text", "translation"]

Missing = dict[Segment, Path]  # each text with the file that should list it


def missing_in_two_legs(
    engine: Engine, first: TranslationJob, target: str, decoding: Decoding
) -> Missing:
    """Return what is missing for a job and, once nothing is, for going on into `target`."""
    if (found := engine.missing(first, decoding)) or not engine.uses_saved([first.direction]):
        return found
    (result,) = engine.translate([first], decoding)
    return engine.missing(TranslationJob(result.texts, first.target, target), decoding)


def report_missing(missing: Mapping[Segment, Path], dry_run: bool = False) -> None:
    """Write the missing texts out, if there are any. Outside a dry run, that is an error."""
    parts = []
    for path in dict.fromkeys(missing.values()):
        segments = [segment for segment in missing if missing[segment] == path]
        _write(path, segments)
        counts = Counter(f"{segment.source}-{segment.target}" for segment in segments)
        listed = ", ".join(f"{direction} {count:,}" for direction, count in counts.items())
        parts.append(
            f"Texts without a saved translation: {len(segments):,} ({listed}; "
            f"{sum(len(segment.text) for segment in segments):,} characters). They are in {path}."
        )
    if parts:
        message = " ".join(
            [*parts, "Fill in its last column, and add its rows to the saved table."]
        )
        if not dry_run:
            raise PivotlabError(message)
        log.info("%s", message)


def _write(path: Path, segments: list[Segment]) -> None:
    if path.exists() and any(row["translation"] for row in read_user_table(path, COLUMNS)):
        raise PivotlabError(
            f"Texts without a saved translation: {len(segments):,}. They cannot be listed in "
            f"{path}, which holds translations: add those to the saved table, and remove it"
        )
    rows = ([bcp47(x.source), bcp47(x.target), x.text, ""] for x in segments)
    write_rows(path, Table(path, TableSource(COLUMNS, lambda: iter(()))), [], rows)
