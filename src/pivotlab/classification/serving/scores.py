"""Scoring `predict` on a file that has labels, beside the scores that `compare` expected."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pivotlab.classification.analysis.choice import ALL, Ranking
from pivotlab.classification.analysis.f1 import METRICS
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.user.examples import Columns, Labelled
from pivotlab.classification.data.user.labels import Candidates, label_key, right_choices
from pivotlab.classification.data.user.linking import link
from pivotlab.classification.probabilities import likeliest
from pivotlab.classification.serving.labeller import Answer, Labeller
from pivotlab.core.errors import PivotlabError
from pivotlab.core.intervals import PERCENT, columns
from pivotlab.runtime.console import log
from pivotlab.userfiles.tables import Row

# The rows whose language was identified are scored together. Apart, those that the identifier
# mistakes, which tend to be the hard ones, would drop out of their language's score.
NOT_GIVEN = "not given"
_FEWEST = 10  # rows that a language needs to count in the mean over languages
_LISTED = 5  # the most unknown labels that a message lists


@dataclass(frozen=True)
class _ScoredRow:
    """What is kept of a row with a label and a prediction. Its text is not, to save memory."""

    place: str
    given_id: str
    language: str
    position: int  # among the rows of its language, counting those that are not scored
    label: str
    candidates: Candidates
    prediction: str  # the likeliest label, or the likeliest candidate's index
    is_written: bool  # whether its probability reaches `min_probability`


@dataclass(frozen=True)
class Scores:
    table: pd.DataFrame  # in percent, with a row for each language
    notes: list[str]  # sentences on what the scores cover


class Scorer:
    """Collects a file's labels and predictions row by row, and then scores them."""

    def __init__(
        self, labeller: Labeller, path: Path, columns: Columns, min_probability: float
    ) -> None:
        self._labeller = labeller
        self._path = path
        self._columns = columns
        self._min_probability = min_probability
        # Reading these first reports a damaged run folder before any row is predicted.
        self._expected = labeller.run.table("choice")
        self._known = set(map(label_key, labeller.deployment.labels()))
        self._rows: list[_ScoredRow] = []
        self._positions: Counter[str] = Counter()
        self._unlabelled = 0
        self._unpredicted = 0

    def add(self, row: Row, given_language: str, answer: Answer) -> None:
        language = given_language or NOT_GIVEN
        position = self._positions[language]
        self._positions[language] += 1
        label = row[self._columns.label]
        if not label_key(label):
            self._unlabelled += 1
        elif answer.probabilities is None:
            self._unpredicted += 1
        else:
            (written,) = answer.top(1, self._min_probability)
            scored = _ScoredRow(
                place=row.place,
                given_id=row["id"],
                language=language,
                position=position,
                label=label,
                candidates=self._columns.candidates(row),
                prediction=likeliest(answer.probabilities),
                is_written=written.label is not None,
            )
            self._rows.append(scored)

    def scores(self) -> Scores | None:
        """Score the rows that were added. If their labels allow no score, warn and return None."""
        try:
            predictions = self._predictions()
        except PivotlabError as error:
            log.warning("The predictions are not scored. %s", error)
            return None
        self._warn_of_unscored_rows()

        counts = predictions.language.value_counts().sort_index()
        rows = [self._score(predictions, language) for language in counts.index]
        source = self._labeller.deployment.source
        targets = [
            language
            for language in counts.index
            if language not in (source, NOT_GIVEN) and counts[language] >= _FEWEST
        ]
        notes = [
            "The 95% intervals cover the choice of rows, for this trained classifier. Any row that "
            "it was trained on raises the scores."
        ]
        if len(targets) > 1:
            rows.insert(0, self._score(predictions[predictions.language.isin(targets)], ALL))
            notes.append(f"`{ALL}` is the mean over {', '.join(targets)}.")
        if self._min_probability:
            notes.append(self._threshold_note(predictions))
        table = pd.DataFrame(rows)
        if self._expected is not None:
            table = table.merge(self._expected_scores(targets), how="left", on="language")
            notes.append("The expected scores are those that `compare` found on its test data.")
        return Scores(table, notes)

    def _predictions(self) -> pd.DataFrame:
        """Tabulate the rows as `compare` does, where an example's translations share its id."""
        if not self._rows:
            raise PivotlabError("No row has both a label and a prediction")
        by_language: dict[str, list[Labelled]] = {}
        table = []
        for row, label in zip(self._rows, self._labels(), strict=True):
            example = Example("", (), label)
            labelled = Labelled(
                example, row.language, self._path, row.place, row.position, row.given_id
            )
            by_language.setdefault(row.language, []).append(labelled)
            table.append((row.language, label, label_key(row.prediction), row.is_written))
        predictions = pd.DataFrame(table, columns=["language", "label", "prediction", "is_written"])
        ids = {language: iter(ids) for language, ids in link(by_language).ids.items()}
        return predictions.assign(
            id=[next(ids[row.language]) for row in self._rows],
            method="kept",
            seed=0,
            source=self._labeller.deployment.source,
        )

    def _labels(self) -> list[str]:
        """Return each row's normalised label, or the index of its correct candidate."""
        if self._columns.choices:
            keys = [(row.place, row.label, row.candidates) for row in self._rows]
            return right_choices(self._path, keys)
        unknown = [row.label for row in self._rows if label_key(row.label) not in self._known]
        commonest = ", ".join(repr(label) for label, _ in Counter(unknown).most_common(_LISTED))
        if len(unknown) == len(self._rows):
            raise PivotlabError(
                f"The column {self._columns.label} has none of the labels that the classifier "
                f"can give, but others such as {commonest}"
            )
        if unknown:
            log.warning(
                "%d of %d scored rows have a label that the classifier cannot give, and count as "
                "wrong: %s",
                len(unknown),
                len(self._rows),
                commonest,
            )
        return [label_key(row.label) for row in self._rows]

    def _warn_of_unscored_rows(self) -> None:
        if self._unlabelled:
            log.warning("%d rows have no label, and are left out of the scores", self._unlabelled)
        if self._unpredicted:
            log.warning(
                "%d rows have a label but no prediction, and are left out of the scores",
                self._unpredicted,
            )

    @property
    def _metrics(self) -> list[str]:
        """Multiple choice has no classes, and so no macro-F1."""
        return ["accuracy"] if self._columns.choices else list(METRICS)

    def _score(self, predictions: pd.DataFrame, language: str) -> dict[str, object]:
        if language != ALL:
            predictions = predictions[predictions.language == language]
        row: dict[str, object] = {"language": language, "n": len(predictions)}
        for metric in self._metrics:
            ranking = Ranking(predictions, language, metric)
            row |= ranking.scores.estimate(ranking.vectors["kept"], PERCENT).columns(metric)
        return row

    def _expected_scores(self, targets: Collection[str]) -> pd.DataFrame:
        """Return `compare`'s scores. Its mean is left out unless it covers the same `targets`."""
        assert self._expected is not None
        expected = self._expected.set_index("language")
        if set(expected.index) - {ALL, self._labeller.deployment.source} != set(targets):
            expected = expected.drop(index=ALL, errors="ignore")
        names = [name for metric in self._metrics for name in (metric, *columns(metric))]
        return expected.reindex(columns=names).add_prefix("expected_").reset_index()

    def _threshold_note(self, predictions: pd.DataFrame) -> str:
        written = predictions[predictions.is_written]
        right = (written.label == written.prediction).sum()
        return (
            "The scores are those of each row's likeliest label, however low its probability. "
            f"{len(written):,} of the {len(predictions):,} scored rows reach --min-probability "
            f"{self._min_probability}, and {right:,} of those are right."
        )
