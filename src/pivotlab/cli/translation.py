"""`pivotlab translate`, `score`, `explain` and `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from pivotlab.cli import options
from pivotlab.cli.output import show
from pivotlab.core.files import UTF8
from pivotlab.engines.decoding import DEFAULT_ENGINE
from pivotlab.mt.remedies.settings import WEIGHT
from pivotlab.runtime.entry import entry_point


def translate(
    file: Annotated[Path, typer.Argument(help="Lines of text, a table, or - for standard input.")],
    to: Annotated[str, typer.Option(metavar="LANGUAGE", help="Or several: de,fr.")],
    source: options.Source = None,
    model: options.Model = DEFAULT_ENGINE,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A file; for several targets, a folder.")
    ] = None,
    text: Annotated[str, typer.Option(metavar="COLUMNS", help="Of a table: a,b.")] = "text",
    language_column: Annotated[str, typer.Option(metavar="COLUMN")] = "language",
    beam: options.Beam = 4,
    backend: options.Backend = "ctranslate2",
    precision: options.Precision = "float32",
    split: options.Split = True,
    remedy: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Against off-target output: pivot or contrastive."),
    ] = None,
    contrast: options.Contrast = WEIGHT,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Translate text line by line, or the text columns of a table."""
    with entry_point(language_table):
        from pivotlab import api

        translator = api.Translator(
            model,
            beam=beam,
            split=split,
            backend=backend,
            precision=precision,
            remedy=remedy,
            contrast=contrast,
        )
        translator.translate_file(
            file,
            out,
            to=to,
            source=source,
            text=text,
            language_column=language_column,
            encoding=encoding,
        )


def score(
    references: options.References,
    hypotheses: Annotated[
        Path,
        typer.Option(metavar="DIR", help="<src>-<tgt>.txt files, or a folder of them by system."),
    ],
    out: options.Out,
    languages: options.Languages = None,
    spbleu: options.SpBleu = None,
    comet: options.CometModel = None,
    detector: options.Detector = None,
    text: options.Text = "raw",
    encoding: options.Encoding = UTF8,
) -> None:
    """Score translations in any number of directions."""
    with entry_point(languages):
        from pivotlab import api

        result = api.score(
            references,
            hypotheses,
            out,
            spbleu=spbleu,
            comet=comet,
            detector=detector,
            text=text,
            encoding=encoding,
        )
        show(result)


def explain(
    scores: Annotated[Path, typer.Argument(help="A table with src, tgt and a column of scores.")],
    out: options.Out,
    metric: Annotated[
        list[str] | None,
        typer.Option(help="A column to explain; by default bleu, chrf, spbleu and comet."),
    ] = None,
    languages: options.Languages = None,
    sizes: options.Sizes = None,
    temperature: options.Temperature = 1,
    overlap: options.Overlap = None,
    pieces: options.Pieces = None,
    seen_pairs: options.SeenPairs = None,
    labels: options.Labels = "corrected",
    encoding: options.Encoding = UTF8,
) -> None:
    """Explain why the directions in a table of scores differ."""
    with entry_point(languages):
        from pivotlab import api

        factors = api.Factors(sizes, temperature, overlap, pieces, seen_pairs, labels)
        show(api.explain(scores, out, metrics=metric or (), factors=factors, encoding=encoding))


def evaluate(
    model: options.Model,
    references: options.References,
    out: options.Out,
    beam: options.Beam = 5,
    backend: options.Backend = "ctranslate2",
    precision: options.Precision = "float32",
    split: options.Split = False,
    remedies: Annotated[
        str, typer.Option(metavar="NAMES", help="Further systems: pivot,contrastive.")
    ] = "",
    contrast: options.Contrast = WEIGHT,
    languages: options.Languages = None,
    spbleu: options.SpBleu = None,
    comet: options.CometModel = None,
    detector: options.Detector = None,
    text: options.Text = "raw",
    sizes: options.Sizes = None,
    temperature: options.Temperature = 1,
    overlap: options.Overlap = None,
    pieces: options.Pieces = None,
    seen_pairs: options.SeenPairs = None,
    labels: options.Labels = "corrected",
    encoding: options.Encoding = UTF8,
) -> None:
    """Translate the references in every direction, score, and explain."""
    with entry_point(languages):
        from pivotlab import api

        result = api.evaluate(
            model,
            references,
            out,
            beam=beam,
            backend=backend,
            precision=precision,
            split=split,
            remedies=remedies,
            contrast=contrast,
            spbleu=spbleu,
            comet=comet,
            detector=detector,
            text=text,
            factors=api.Factors(sizes, temperature, overlap, pieces, seen_pairs, labels),
            encoding=encoding,
        )
        show(result)
