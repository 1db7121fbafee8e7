"""Which of a user's examples choose a method and which report on it, and their folds."""

import pandas as pd

from pivotlab.classification.data.user.linking import has_ids
from pivotlab.classification.data.user.task import UserTask, text_key
from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError

CHOOSE, REPORT = "choose", "report"  # the `part` of dev examples, and of test examples
FOLDS = 10


def example_table(task: UserTask) -> pd.DataFrame:
    """Give each dev and test example its part, its fold and its place in the user's files.

    Folds follow a hash of the text, so an example's translations and repeats share its fold.
    """
    rows, hashes = [], dict[str, str]()
    for part, by_language in ((REPORT, task.tests), (CHOOSE, task.dev)):
        are_identified = all(map(has_ids, by_language.values()))
        for language in sorted(by_language, key=lambda code: code == task.source):
            for row in by_language[language]:
                example = row.example
                rows.append(
                    {
                        "language": language,
                        "id": example.id,
                        "part": part,
                        "fold": hashes.setdefault(example.id, digest(text_key(example))),
                        "file": row.path.name,
                        "place": row.place,
                        "given_id": row.given_id if are_identified else example.id,
                        "text_hash": digest(example.fields)[:16],  # `diff` pairs rows by it
                    }
                )
    table = pd.DataFrame(rows)
    table["fold"] = pd.factorize(table.fold, sort=True)[0] % FOLDS + 1
    folds = table[table.part == REPORT].groupby("language").fold.nunique()[task.targets]
    if folds.min() < 2 and not task.dev:
        raise PivotlabError(
            f"The test data has too few different texts in {folds.idxmin()} to both choose a "
            "strategy and score it. Add more"
        )
    return table


def choose_and_report(predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split predictions by their `part`. Without dev examples, both results are the same table."""
    choose, report = (predictions[predictions.part == part] for part in (CHOOSE, REPORT))
    return choose if len(choose) else report, report
