"""The texts that a report quotes: sample translations, and examples that strategies differ on."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from pivotlab.classify.examples import Example, read_examples
from pivotlab.classify.layout import Copy
from pivotlab.classify.plan import Plan
from pivotlab.classify.predictions import read_predictions
from pivotlab.core.files import read_lines
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.corpus.references import find_references
from pivotlab.scoring.hypotheses import find_hypotheses

SAMPLES = ["system", "src", "tgt", "line", "text"]
DISAGREEMENTS = ["task", "language", "id", "text", "translation", "label", "method", "prediction"]
_LINES = 2  # of each direction
_EXAMPLES = 8  # of each task


def quotations(data: Path, wanted: bool) -> dict[str, pd.DataFrame]:
    """Both tables for a profile. They have no rows unless they are `wanted`."""
    if not wanted:
        names = {"samples": SAMPLES, "disagreements": DISAGREEMENTS}
        return {name: pd.DataFrame(columns=columns) for name, columns in names.items()}
    references = find_references(data / "testsets" / "references")
    folders = data / "translations", data / "remedies" / "translations"
    tasks = (read_predictions(data, task) for task in Plan.read(data).tasks)
    return {
        "samples": samples(references, *(x for x in folders if any(x.glob("*/")))),
        "disagreements": pd.concat(disagreements(predictions, data) for predictions in tasks),
    }


def samples(references: Mapping[str, Path], *hypotheses: Path) -> pd.DataFrame:
    """The same evenly spaced lines of every direction. A reference has only `tgt`."""
    files = {("", "", code): path for code, path in references.items()}
    for folder in hypotheses:
        files |= find_hypotheses(folder, references)
    rows = [
        (*key, number, " ".join(text.split()))
        for key, path in files.items()
        for number, text in evenly_spaced(list(enumerate(read_lines(path), 1)), _LINES)
    ]
    return pd.DataFrame(rows, columns=SAMPLES)


def disagreements(predictions: pd.DataFrame, data: Path) -> pd.DataFrame:
    """Evenly spaced over one task's languages, from the first seed. Choices count from 0."""
    main = predictions[predictions.role.isin(["multilingual", "english"])]
    main = main[main.language != ENGLISH].drop_duplicates(["language", "id", "method"])
    keys = ["task", "language", "id"]
    differing = main[main.groupby(keys).prediction.transform("nunique") > 1]
    rows = []
    for task, language, identity in evenly_spaced(
        differing[keys].drop_duplicates().values, _EXAMPLES
    ):
        ways = (
            Copy(task, "test", language, x).file(data) for x in ("original", "vanilla", "official")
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
