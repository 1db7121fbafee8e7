"""`pivotlab predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pivotlab.cli import options
from pivotlab.core.files import UTF8
from pivotlab.runtime.entry import entry_point


def predict(
    run: Annotated[Path, Argument(metavar="RUN_DIR", help="Output folder of `pivotlab compare`.")],
    file: Annotated[Path, Argument(help="Table or text file to label, or - for standard input.")],
    out: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Output file, whose extension sets the format. By default, standard output.",
        ),
    ] = None,
    top: Annotated[
        int, Option(metavar="N", help="Give the N likeliest labels, each with its probability.")
    ] = 1,
    min_probability: Annotated[
        float, Option(metavar="P", help="Leave a label empty if its probability is below P.")
    ] = 0,
    exact: Annotated[
        bool, Option("--exact", help="Run classifiers as they were scored, not their int8 copies.")
    ] = False,
    engine: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Engine file that the run translates with. May be repeated."),
    ] = None,
    dry_run: options.DryRun = False,
    source: options.Source = None,
    text: options.TextColumn = None,
    label: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Column of gold labels, against which the predictions are scored.",
            rich_help_panel="Columns",
        ),
    ] = None,
    language_column: options.LanguageColumn = None,
    choices: options.Choices = None,
    detector: options.Identifier = None,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Label new text with the strategy that `compare` kept for its language.

    If the file has labels too, the predictions' scores are printed on standard error.
    """
    with entry_point(language_table):
        from pivotlab.api.predictor import Predictor

        Predictor(run, detector=detector, exact=exact, engine=engine or ()).predict_file(
            file,
            out,
            source=source,
            text=text,
            label=label,
            choices=choices,
            language_column=language_column,
            top=top,
            min_probability=min_probability,
            dry_run=dry_run,
            encoding=encoding,
        )
