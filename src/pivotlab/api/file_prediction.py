"""`predict` on a file: checking all its rows, writing them with their labels, and scoring those."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from pivotlab.classification.data.user.examples import Columns
from pivotlab.classification.data.user.labels import label_key
from pivotlab.classification.serving.labeller import Answer, Labeller, NewText, without_translation
from pivotlab.core.errors import UntranslatedError
from pivotlab.core.sampling import chunks
from pivotlab.engines.missing import allowing_missing, try_all
from pivotlab.runtime.console import log, progress
from pivotlab.userfiles.output import output_file, write_rows
from pivotlab.userfiles.run_folder import result_files
from pivotlab.userfiles.tables import Row, Table
from pivotlab.userfiles.texts import CHUNK

if TYPE_CHECKING:
    import pandas as pd

    from pivotlab.classification.serving.scores import Scorer

_LISTED = 8  # the most languages that a warning lists


@dataclass(frozen=True)
class FileOptions:
    columns: Columns  # without a label's column, nothing is scored
    source: str  # the language of rows that name none; if empty, it is identified
    top: int
    min_probability: float


class FilePrediction:
    """One file on its way through `predict`. Creating this reads and checks all of its rows."""

    def __init__(self, labeller: Labeller, table: Table, options: FileOptions) -> None:
        self._labeller = labeller
        self._table = table
        self._options = options
        self._size = 0
        self._has_labels = False
        self._languages: set[str] = set()  # given for the rows with text; "" where none is
        for row in table:
            self._size += 1
            text = self._text(row)
            if text.example:
                self._languages.add(text.language)
            if options.columns.label and not self._has_labels:
                self._has_labels = bool(label_key(row[options.columns.label]))

        self._empty = 0
        self._untranslated: list[str] = []  # the rows' places
        self._unserved: Counter[str | None] = Counter()  # rows by language, as is `_untested`
        self._untested: Counter[str | None] = Counter()

    def run(self, out: str | Path | None, dry_run: bool) -> "pd.DataFrame | None":
        """Write the rows with their predictions. Return the scores if the rows have labels."""
        labeller, options = self._labeller, self._options
        destination = output_file(out, self._size, self._table.path, self._inputs())
        labeller.require_languages(self._languages, options.min_probability)
        if labeller.uses_saved_translations(self._languages):
            with allowing_missing(dry_run):
                try_all(self._require_saved, chunks(self._table, CHUNK))
        if dry_run:
            return None

        scorer = None
        if self._has_labels:
            # Scoring loads pandas and SciPy, for which a file without labels should not wait.
            from pivotlab.classification.serving import scores

            scorer = scores.Scorer(
                labeller, self._table.path, options.columns, options.min_probability
            )
        added, numbers = self._added_columns()
        write_rows(destination, self._table, added, self._output_rows(scorer), numbers)
        self._warn()
        table = _report_scores(scorer) if scorer else None
        if self._untranslated:
            raise UntranslatedError(without_translation(self._untranslated))
        return table

    def _text(self, row: Row) -> NewText:
        columns = self._options.columns
        language = columns.language_of(row) or self._options.source
        return NewText(columns.example(row), self._labeller.language_group(language))

    def _inputs(self) -> list[object]:
        """Return what no output may replace: the run's own files, the engines' and the detector."""
        labeller = self._labeller
        run_files = [labeller.run.model, result_files(labeller.run.folder)]
        return [run_files, labeller.deployment.engine_files, labeller.detector]

    def _require_saved(self, rows: Sequence[Row]) -> None:
        self._labeller.require_saved([self._text(row) for row in rows])

    def _added_columns(self) -> tuple[list[str], list[str]]:
        """Name the columns that the output adds, and those among them that hold numbers."""
        added, numbers = [], []
        for rank in range(1, self._options.top + 1):
            ending = f"_top{rank}" if rank > 1 else ""
            probability = _free_name(self._table, f"probability{ending}")
            added += [_free_name(self._table, f"prediction{ending}"), probability]
            numbers.append(probability)
        if "" in self._languages:
            added.append(_free_name(self._table, "language", "identified_language"))
        return added, numbers

    def _output_rows(self, scorer: "Scorer | None") -> Iterator[list[object]]:
        with progress("Predicting", self._size) as bar:
            for rows in chunks(self._table, CHUNK):
                texts = [self._text(row) for row in rows]
                answers = self._labeller.answers(texts)
                for row, text, answer in zip(rows, texts, answers, strict=True):
                    self._count(row, answer)
                    if scorer:
                        scorer.add(row, text.language, answer)
                    yield [*row.values, *self._added_values(text, answer)]
                bar.update(len(rows))

    def _added_values(self, text: NewText, answer: Answer) -> list[object]:
        top = self._options.top
        values: list[object] = []
        for prediction in answer.top(top, self._options.min_probability):
            values += [prediction.label, prediction.probability]
        values += [None] * (2 * top - len(values))
        if "" in self._languages:
            values.append(None if text.language else answer.language)
        return values

    def _count(self, row: Row, answer: Answer) -> None:
        """Count a row for the warning that it calls for, if any."""
        if answer.example is None:
            self._empty += 1
        elif answer.is_untranslated:
            self._untranslated.append(row.place)
        elif answer.probabilities is None:
            self._unserved[answer.language] += 1
        elif answer.language not in self._labeller.run.tested:
            self._untested[answer.language] += 1

    def _warn(self) -> None:
        self._labeller.warn_of_long_texts()
        if self._empty:
            log.warning("%d rows have no text, and so no prediction", self._empty)
        _warn_by_language(
            self._unserved,
            "have no prediction: the engine lacks the language that they seem to be in",
        )
        _warn_by_language(self._untested, "are in languages that `compare` did not test")


def _warn_by_language(counts: Counter[str | None], remark: str) -> None:
    if counts:
        listed = ", ".join(f"{language} {rows}" for language, rows in counts.most_common(_LISTED))
        log.warning("%d rows %s (%s)", counts.total(), remark, listed)


def _report_scores(scorer: "Scorer") -> "pd.DataFrame | None":
    from pivotlab.report.grids import as_text, plain

    scores = scorer.scores()
    if scores is None:
        return None
    shown = scores.table.dropna(axis="columns", how="all")
    log.info("%s\n\n%s", as_text(plain(shown)), "\n".join(scores.notes))
    return scores.table


def _free_name(table: Table, *names: str) -> str:
    """Return the first of `names` that is not a column of the table, or else a numbered one."""
    numbered = (f"{names[-1]}_{number}" for number in count(2))
    return next(name for name in chain(names, numbered) if name not in table)
