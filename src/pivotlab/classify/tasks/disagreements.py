"""Test examples on which the strategies disagree, for the report to quote."""

from pathlib import Path

import pandas as pd

from pivotlab.classify.strategies.registry import MONOLINGUAL, MULTILINGUAL
from pivotlab.classify.tasks.examples import Example, read_examples
from pivotlab.classify.tasks.splits import OFFICIAL, ORIGINAL, VANILLA, TaskSplit
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced

DISAGREEMENTS = ["task", "language", "id", "text", "translation", "label", "method", "prediction"]
_EXAMPLES = 8  # of each task


def disagreements(predictions: pd.DataFrame, data: Path) -> pd.DataFrame:
    """Evenly spaced over one task's languages, from the first seed. Choices count from 0."""
    main = predictions[predictions.role.isin([MULTILINGUAL, MONOLINGUAL])]
    main = main[main.language != ENGLISH].drop_duplicates(["language", "id", "method"])
    keys = ["task", "language", "id"]
    differing = main[main.groupby(keys).prediction.transform("nunique") > 1]
    rows = []
    for task, language, identity in evenly_spaced(
        differing[keys].drop_duplicates().values, _EXAMPLES
    ):
        ways = (
            TaskSplit(task, "test", language, x).file(data) for x in (ORIGINAL, VANILLA, OFFICIAL)
        )
        found = [
            _quoted(x) for y in ways if y.exists() for x in read_examples(y) if x.id == identity
        ]
        rows.append((task, language, identity, *[*found, None][:2]))
    texts = pd.DataFrame(rows, columns=DISAGREEMENTS[:5], dtype=str)
    return texts.merge(differing, on=keys)[DISAGREEMENTS]


def _quoted(example: Example) -> str:
    choices = (f"({index}) {text}" for index, text in enumerate(example.choices))
    return "\n".join(filter(None, (*example.texts, example.cue, *choices)))
