"""`pivotlab export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pivotlab.cli import options
from pivotlab.core.files import UTF8
from pivotlab.runtime.entry import entry_point


def export(
    run: Annotated[Path, Argument(metavar="RUN_DIR", help="Output folder of `pivotlab compare`.")],
    out: Annotated[
        Path, Option(metavar="DIR", help="Output folder for the models, tokenizer and labels.")
    ],
    check: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Texts on which to compare the export with the scored model, in the columns that "
            "`compare` was given. By default, generated phrases.",
        ),
    ] = None,
    languages: Annotated[
        str,
        Option(
            metavar="LIST",
            help="Export only these languages, such as de,fr. `other` is any that the run does "
            "not list.",
        ),
    ] = "",
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Write the classifiers that `compare` kept as ONNX, to run without pivotlab or torch."""
    with entry_point(language_table):
        from pivotlab.api import exporting

        exporting.export(run, out, check=check, languages=languages, encoding=encoding)
