"""`pivotlab explain`."""

from pathlib import Path
from typing import Annotated

import typer

from pivotlab.cli import options
from pivotlab.cli.output import show
from pivotlab.core.files import UTF8
from pivotlab.runtime.entry import entry_point


def explain(
    scores: Annotated[
        Path, typer.Argument(help="Table with a score, and the columns src and tgt or direction.")
    ],
    out: options.Out,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            help="Score column to explain; repeatable. By default bleu, chrf, spbleu, comet."
        ),
    ] = None,
    lower_is_better: options.LowerIsBetter = None,
    language_table: options.LanguageTable = None,
    sizes: options.Sizes = None,
    temperature: options.Temperature = 1,
    overlap: options.Overlap = None,
    pieces: options.Pieces = None,
    min_piece_count: options.MinPieceCount = 1,
    seen_pairs: options.SeenPairs = None,
    english_centric: options.EnglishCentric = False,
    labels: options.Labels = "corrected",
    encoding: options.Encoding = UTF8,
) -> None:
    """Explain why the translation directions in a table of scores differ in quality."""
    with entry_point(language_table):
        from pivotlab import api

        factors = api.Factors(
            sizes=sizes,
            temperature=temperature,
            overlap=overlap,
            pieces=pieces,
            seen_pairs=seen_pairs,
            labels=labels,
            english_centric=english_centric,
            min_piece_count=min_piece_count,
        )
        result = api.explain(
            scores,
            out,
            metrics=metric or (),
            lower_is_better=",".join(lower_is_better or []),
            factors=factors,
            encoding=encoding,
        )
        show(result)
