"""Write a corpus's data card, a README that lists its languages, sources and licences."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from pivotlab.core.files import write_text
from pivotlab.core.languages import LANGUAGES

_AMOUNTS = ["pairs", "english_words", "words"]
_CARD = """\
# An English-centric corpus of {pairs:,} pairs in {languages} languages besides English

Built by pivotlab. `train/` and `valid/` hold `en-<language>.en` and `en-<language>.<language>`,
normalised and tokenised as Moses does. Training pairs are a sample of distinct pairs, drawn with
seed {seed}; none has an empty side or a sentence of the validation or the test set.{ratio}
A word is a token with a letter or a digit.

## Languages

{by_language}

## Sources

A pair that several sources have counts for the first. Each source keeps its own terms: read them
before you pass this corpus on.

{by_source}
"""


def write_card(
    path: Path,
    corpus: pd.DataFrame,
    sources: pd.DataFrame,
    seed: int,
    length_ratio: float | None,
    notes: Iterable[str],
) -> None:
    """Write the card from the two tables of `build_corpus`, and end it with the sources' notes."""
    languages = sources.groupby("language", sort=False)[_AMOUNTS].sum().reset_index()
    used = sources[sources.pairs > 0].groupby("language").source.unique().map(", ".join)
    languages.insert(1, "name", [LANGUAGES[code].name for code in languages.language])
    languages.insert(2, "quota", corpus.quota)
    languages["sources"] = languages.language.map(used)
    totals = sources.groupby(["source", "licence"], sort=False)[["read", *_AMOUNTS]].sum()
    ratio_sentence = ""
    if length_ratio:
        ratio_sentence = f"\nNo side has more than {length_ratio} times the other's tokens."
    card = _CARD.format(
        pairs=corpus.pairs.sum(),
        languages=len(corpus),
        seed=seed,
        ratio=ratio_sentence,
        by_language=_markdown(languages),
        by_source=_markdown(totals.reset_index()),
    )
    write_text(path, card + "".join(f"\n{note}\n" for note in notes))


def _markdown(table: pd.DataFrame) -> str:
    def cell(value: object) -> str:
        if isinstance(value, str):
            return re.sub(r"([\\`*_|<>\[\]&])", r"\\\1", " ".join(value.split()))
        return f"{value:,}"

    header = [name.replace("_", " ").replace("english", "English") for name in table.columns]
    rule = ["---:" if pd.api.types.is_numeric_dtype(dtype) else "---" for dtype in table.dtypes]
    body = [[cell(value) for value in row] for row in table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
