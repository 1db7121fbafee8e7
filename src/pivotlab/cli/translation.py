"""`pivotlab translate`, `score` and `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from pivotlab.cli import options
from pivotlab.cli.output import show, show_json
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.engines.decoding import DEFAULT_ENGINE
from pivotlab.runtime.entry import entry_point
from pivotlab.translation.remedies.settings import WEIGHT


def translate(
    file: Annotated[Path, typer.Argument(help="Text file, table, or - for standard input.")],
    to: Annotated[
        str, typer.Option(metavar="LANGUAGE", help="Target language, or several: de,fr.")
    ],
    source: options.Source = None,
    model: options.Model = DEFAULT_ENGINE,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Output file, or a folder such as out/. By default, standard output.",
        ),
    ] = None,
    text: Annotated[
        str, typer.Option(metavar="COLUMNS", help="Table columns to translate, such as title,body.")
    ] = "text",
    language_column: Annotated[
        str, typer.Option(metavar="COLUMN", help="Column that gives each row's source language.")
    ] = "language",
    beam: options.Beam = 4,
    backend: options.Backend = "ctranslate2",
    precision: options.Precision = "float32",
    shortlist: options.Shortlist = False,
    split: options.Split = True,
    remedy: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Remedy for off-target output: pivot (through English) or contrastive (decoding).",
        ),
    ] = None,
    contrast: options.Contrast = WEIGHT,
    dry_run: options.DryRun = False,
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
            shortlist=shortlist,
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
            dry_run=dry_run,
        )


def score(
    folder: Annotated[
        Path | None,
        typer.Argument(help="Folder of sources, references and outputs, as WMT publishes it."),
    ] = None,
    references: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="File of references, or a folder of <language>.txt, <src>-<tgt>.txt or WMT's "
            "files. Repeat it for several references.",
        ),
    ] = None,
    hypotheses: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE...",
            help="Translations to score: a file for each system, a folder of <src>-<tgt>.txt or "
            "WMT's files, or a folder that holds one folder of <src>-<tgt>.txt per system.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Folder for a report and its tables.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="LANGUAGE",
            help="Source language of single files. It selects among WMT's.",
        ),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="LANGUAGE", help="Target language of single files. It selects among WMT's."
        ),
    ] = None,
    sources: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Source texts, for COMET and for finding copied lines."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="SYSTEM", help="System to test the others against; by default the first."
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the scores, tests and ranks as JSON.")
    ] = False,
    language_table: options.LanguageTable = None,
    segment_scores: options.SegmentScores = None,
    lower_is_better: options.LowerIsBetter = None,
    plain_chrf: options.PlainChrf = False,
    ter: options.Ter = False,
    spbleu: options.SpBleu = None,
    comet: options.CometModel = None,
    detector: options.Detector = None,
    text: options.Text = "raw",
    encoding: options.Encoding = UTF8,
) -> None:
    """Score translations with BLEU, chrF++ and further metrics, and test and rank the systems."""
    with entry_point(language_table):
        from pivotlab import api

        if folder and references:
            raise PivotlabError(
                f"{folder} follows no option. Repeat --references for each reference, or give "
                "WMT's folder without --references"
            )
        if folder:
            references = [folder]
            hypotheses = [folder, *hypotheses] if hypotheses else None
        result = api.score(
            references or [],
            hypotheses,
            out,
            source=source,
            target=to,
            sources=sources,
            baseline=baseline,
            segment_scores=segment_scores or [],
            lower_is_better=",".join(lower_is_better or []),
            plain_chrf=plain_chrf,
            ter=ter,
            spbleu=spbleu,
            comet=comet,
            detector=detector,
            text=text,
            encoding=encoding,
        )
        if as_json:
            show_json(result)
        else:
            show(result)


def evaluate(
    model: options.Model,
    references: options.References,
    out: options.Out,
    beam: options.Beam = 5,
    backend: options.Backend = "ctranslate2",
    precision: options.Precision = "float32",
    shortlist: options.Shortlist = False,
    split: options.Split = False,
    remedies: Annotated[
        str,
        typer.Option(
            metavar="NAMES",
            help="Remedies for off-target output to evaluate as extra systems: pivot,contrastive.",
        ),
    ] = "",
    contrast: options.Contrast = WEIGHT,
    dry_run: options.DryRun = False,
    language_table: options.LanguageTable = None,
    plain_chrf: options.PlainChrf = False,
    ter: options.Ter = False,
    spbleu: options.SpBleu = None,
    comet: options.CometModel = None,
    detector: options.Detector = None,
    text: options.Text = "raw",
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
    """Translate the references in every direction with an engine, then score and analyse it."""
    with entry_point(language_table):
        from pivotlab import api

        result = api.evaluate(
            model,
            references,
            out,
            beam=beam,
            backend=backend,
            precision=precision,
            shortlist=shortlist,
            split=split,
            remedies=remedies,
            contrast=contrast,
            plain_chrf=plain_chrf,
            ter=ter,
            spbleu=spbleu,
            comet=comet,
            detector=detector,
            text=text,
            factors=api.Factors(
                sizes=sizes,
                temperature=temperature,
                overlap=overlap,
                pieces=pieces,
                seen_pairs=seen_pairs,
                labels=labels,
                english_centric=english_centric,
                min_piece_count=min_piece_count,
            ),
            encoding=encoding,
            dry_run=dry_run,
        )
        show(result)
