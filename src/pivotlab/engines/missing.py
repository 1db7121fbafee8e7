"""Texts that a table of saved translations lacks, so that they can be translated elsewhere.

Whenever a `MissingTranslationsError` is raised, its texts are already listed in the files that it
names. A caller therefore needs to do nothing but let the error pass.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import bcp47
from pivotlab.engines.jobs import Segment
from pivotlab.runtime.console import log
from pivotlab.userfiles.formats import TableSource
from pivotlab.userfiles.output import write_rows
from pivotlab.userfiles.tables import Table, read_user_table

T = TypeVar("T")
R = TypeVar("R")

COLUMNS = ["src", "tgt", "text", "translation"]


class MissingTranslationsError(PivotlabError):
    """Saved translations lack some texts. `texts` maps each to the file that lists it."""

    def __init__(self, texts: Mapping[Segment, Path]) -> None:
        self.texts = dict(texts)
        super().__init__(self.texts)  # pickling rebuilds an exception from these arguments

    def __str__(self) -> str:
        sentences = []
        for path, segments in _by_listing(self.texts).items():
            counts = Counter(f"{segment.source}-{segment.target}" for segment in segments)
            directions = ", ".join(f"{direction} {count:,}" for direction, count in counts.items())
            characters = sum(len(segment.text) for segment in segments)
            sentences.append(
                f"Texts without a saved translation: {len(segments):,} "
                f"({directions}; {characters:,} characters). They are in {path}."
            )
        sentences.append("Fill in its last column, and add its rows to the saved table.")
        return " ".join(sentences)


def raise_if_missing(texts: Mapping[Segment, Path]) -> None:
    """List each text in its file and raise the error that carries them, unless there are none."""
    if not texts:
        return
    for path, segments in _by_listing(texts).items():
        _write_listing(path, segments)
    raise MissingTranslationsError(texts)


def try_all(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Return `work(item)` for each item, or raise one error with the texts that any of them lack.

    An item that lacks saved translations does not stop the others. Any other error does.
    """
    return gather(attempt(work, item) for item in items)


def attempt(work: Callable[[T], R], item: T) -> R | MissingTranslationsError:
    """Return `work(item)`, or the error if it lacks saved translations. See `gather`."""
    try:
        return work(item)
    except MissingTranslationsError as error:
        return error


def gather(outcomes: Iterable[R | MissingTranslationsError]) -> list[R]:
    """Return the results of several attempts, or raise their errors as one."""
    results = []
    missing: dict[Segment, Path] = {}
    for outcome in outcomes:
        if isinstance(outcome, MissingTranslationsError):
            missing.update(outcome.texts)
        else:
            results.append(outcome)
    raise_if_missing(missing)
    return results


@contextmanager
def allowing_missing(dry_run: bool = True) -> Iterator[None]:
    """In a dry run, show the message about missing texts and go on after the block."""
    try:
        yield
    except MissingTranslationsError as error:
        if not dry_run:
            raise
        log.info("%s", str(error))


def _by_listing(texts: Mapping[Segment, Path]) -> dict[Path, list[Segment]]:
    found: dict[Path, list[Segment]] = {}
    for segment, path in texts.items():
        found.setdefault(path, []).append(segment)
    return found


def _write_listing(path: Path, segments: list[Segment]) -> None:
    if path.exists() and any(row["translation"] for row in read_user_table(path, COLUMNS)):
        raise PivotlabError(
            f"Some texts have no saved translation. They cannot be listed in {path}, "
            "which holds translations: add those to the saved table, and remove the file"
        )
    write_saved(path, ([bcp47(src), bcp47(tgt), text, ""] for text, src, tgt in segments))


def write_saved(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write a table of saved translations, whose rows have the cells of COLUMNS."""
    write_rows(path, Table(path, TableSource(COLUMNS, lambda: iter(()))), [], rows)
