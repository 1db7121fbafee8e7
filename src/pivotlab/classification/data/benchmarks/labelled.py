"""The data sets with a label for a text or a pair: XNLI, PAWS-X, MARC, SIB-200 and MASSIVE."""

import json
from pathlib import Path

from pivotlab.classification.data.benchmarks.readers import Row, parquet, quoted, read_rows, tsv
from pivotlab.classification.data.examples import Example
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_lines, visible_files
from pivotlab.core.languages import ENGLISH
from pivotlab.translation.corpus.sources.massive import read_partition

NLI = ("entailment", "neutral", "contradiction")  # in the order of the hub's label ids


def _pairs(rows: list[Row], first: str, second: str, label: str) -> list[Example]:
    """Make text-pair examples. The id is the row number, which a set and its translations share."""
    return [
        Example(str(place), (row[first] or "", row[second] or ""), str(row[label]))
        for place, row in enumerate(rows)
    ]


def multinli() -> list[Example]:
    names = dict(enumerate(NLI))
    rows = [row | {"label": names[row["label"]]} for row in read_rows("multinli", parquet)]
    return _pairs(rows, "premise", "hypothesis", "label")


def xnli(split: str, language: str, prefix: str = "xnli") -> list[Example]:
    """Read XNLI. The three hypotheses of one premise are one unit."""
    return [
        Example(x["pairID"], (x["sentence1"], x["sentence2"]), x["gold_label"], unit=x["promptID"])
        for x in read_rows(f"{prefix}/{split}", tsv, language=language)
    ]


def xnli_official(split: str, language: str) -> list[Example]:
    if split != "train":
        return xnli(split, language, "xnli/official")
    rows = read_rows(f"xnli/official/train/{language}", tsv)
    mended = [x | {"label": x["label"].replace("contradictory", "contradiction")} for x in rows]
    return _pairs(mended, "premise", "hypo", "label")


def paws() -> list[Example]:
    return _pairs(read_rows("paws", parquet), "sentence1", "sentence2", "label")


def pawsx(split: str, language: str) -> list[Example]:
    """Read PAWS-X, whose `train` split is the official translation of PAWS."""
    rows = read_rows(f"pawsx/{split}/{language}", parquet)
    return _pairs(rows, "sentence1", "sentence2", "label")


def marc(split: str, language: str) -> list[Example]:
    """Read MARC reviews as title, empty line and body. This mirror counts the stars from 0."""
    rows = read_rows(f"marc/{split}/{language}", parquet)
    return [
        Example(f"{language}-{n}", (x["text"],), str(x["label"] + 1)) for n, x in enumerate(rows)
    ]


def own_marc(folder: Path, split: str, language: str) -> list[Example]:
    """Read MARC from a user's folder of Amazon's original files."""
    name = f"dataset_{language}_{split}.json"
    if len(found := visible_files(folder, f"**/{name}")) != 1:
        raise PivotlabError(f"{folder} must hold one file called {name}, not {len(found)}")
    examples = []
    for number, line in enumerate(stream_lines(found[0]), 1):
        try:
            if row := json.loads(line.strip() or "null"):
                text = f"{row['review_title']}\n\n{row['review_body']}"
                examples.append(Example(row["review_id"], (text,), str(int(row["stars"]))))
        except (ValueError, KeyError, TypeError) as error:
            raise PivotlabError(
                f"{found[0]}, line {number}, is not a JSON object with review_id, review_title, "
                "review_body and stars"
            ) from error
    return examples


def sib200(split: str, language: str) -> list[Example]:
    rows = read_rows(f"sib200/{split}/{language}", quoted("\t"))
    return [Example(row["index_id"], (row["text"],), row["category"]) for row in rows]


def massive(split: str, language: str) -> list[Example]:
    """Read MASSIVE's intents. Outside English, `train` is a human translation of the English."""
    return [Example(row.id, (row.text,), row.intent) for row in read_partition(split, language)]


def massive_in_english(split: str, language: str) -> list[Example]:
    """Return the English originals of a language's examples, as a perfect translation of them."""
    return massive(split, ENGLISH)
