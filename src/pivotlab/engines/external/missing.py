"""The texts that saved translations lack, as a value."""

from collections.abc import Mapping
from pathlib import Path

from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import Segment, TranslationJob
from pivotlab.engines.missing import MissingTranslationsError, allowing_missing, raise_if_missing

Missing = dict[Segment, Path]  # each text with the file that should list it


def missing_in_two_legs(
    engine: Engine, first: TranslationJob, target: str, decoding: Decoding
) -> Missing:
    """Return what is missing for a job and, once nothing is, for going on into `target`."""
    try:
        engine.require_saved(first, decoding, then_into=target)
    except MissingTranslationsError as error:
        return error.texts
    return {}


def report_missing(missing: Mapping[Segment, Path], dry_run: bool = False) -> None:
    """Write the missing texts out, if there are any. Outside a dry run, that is an error."""
    with allowing_missing(dry_run):
        raise_if_missing(missing)
