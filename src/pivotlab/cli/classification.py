"""`pivotlab compare`, `diagnose`, `predict` and `inspect`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from pivotlab.classify.strategies.registry import COMPARE_DEFAULT, STRATEGIES
from pivotlab.cli import options
from pivotlab.cli.output import show
from pivotlab.core.files import UTF8
from pivotlab.core.settings import parse_changes
from pivotlab.engines.decoding import DEFAULT_ENGINE
from pivotlab.runtime.entry import entry_point

_MODELS = "Models"
_METHODS = "Strategies to compare, separated by commas: {}.".format(
    ", ".join(name for name, strategy in STRATEGIES.items() if not strategy.official_splits)
)
_Train = Annotated[
    Path,
    Option(metavar="FILE", help="English training set: CSV, TSV, JSON Lines, Parquet or xlsx."),
]
_Engine = Annotated[
    str,
    Option(
        metavar="MODEL",
        help="Translation engine: a hub id or a model folder.",
        rich_help_panel=_MODELS,
    ),
]
_Encoder = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Multilingual encoder: xlmr, a hub id or a folder. By default a MiniLM.",
        rich_help_panel=_MODELS,
    ),
]
_English = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="English encoder for translate-test: roberta, deberta, a hub id or a folder. "
        "By default a MiniLM.",
        rich_help_panel=_MODELS,
    ),
]
_Detector = Annotated[
    str | None,
    Option(metavar="MODEL", help="Language identifier: lid218e or a fastText file."),
]
_Changes = Annotated[
    list[str] | None,
    Option(
        "--set",
        "-S",
        metavar="KEY=VALUE",
        help="Override a setting, such as finetune.epochs=3. May be repeated.",
    ),
]
_DryRun = Annotated[bool, Option("--dry-run", help="Only check the input and print the plan.")]


def compare(
    train: _Train,
    test: Annotated[Path, Option(metavar="FILE", help="Labelled test set in other languages.")],
    out: options.Out,
    methods: Annotated[str, Option(metavar="NAMES", help=_METHODS)] = ",".join(COMPARE_DEFAULT),
    languages: Annotated[
        str, Option(metavar="LIST", help="Test only these languages, such as de,fr.")
    ] = "",
    keep: Annotated[
        str | None,
        Option(metavar="METHOD", help="Strategy to save for all languages, not each one's best."),
    ] = None,
    source: options.Source = None,
    dry_run: _DryRun = False,
    text: options.TextColumn = "text",
    label: options.LabelColumn = "label",
    language_column: options.LanguageColumn = "language",
    choices: options.Choices = None,
    engine: _Engine = DEFAULT_ENGINE,
    encoder: _Encoder = None,
    english_encoder: _English = None,
    detector: _Detector = None,
    changes: _Changes = None,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Rank cross-lingual classification strategies on your data, and save each language's best."""
    with entry_point(language_table):
        from pivotlab import api

        result = api.compare(
            train,
            test,
            out,
            methods=methods,
            languages=languages,
            keep=keep,
            source=source,
            columns=api.Columns(text or "", label, language_column or "", choices or ()),
            models=api.Models(engine, encoder, english_encoder, detector),
            settings=parse_changes(changes or []),
            encoding=encoding,
            dry_run=dry_run,
        )
        show(result)


def diagnose(
    train: _Train,
    test: Annotated[Path, Option(metavar="FILE", help="Labelled test set in English.")],
    languages: Annotated[str, Option(metavar="LIST", help="Target languages, such as de,fr.")],
    out: options.Out,
    dry_run: _DryRun = False,
    text: options.TextColumn = "text",
    label: options.LabelColumn = "label",
    language_column: options.LanguageColumn = "language",
    choices: options.Choices = None,
    engine: _Engine = DEFAULT_ENGINE,
    encoder: _Encoder = None,
    english_encoder: _English = None,
    detector: _Detector = None,
    changes: _Changes = None,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Split the cross-lingual transfer gap into its sources, using only English labelled data."""
    with entry_point(language_table):
        from pivotlab import api

        result = api.diagnose(
            train,
            test,
            out,
            languages=languages,
            columns=api.Columns(text or "", label, language_column or "", choices or ()),
            models=api.Models(engine, encoder, english_encoder, detector),
            settings=parse_changes(changes or []),
            encoding=encoding,
            dry_run=dry_run,
        )
        show(result)


def predict(
    run: Annotated[Path, Argument(metavar="RUN_DIR", help="Output folder of `pivotlab compare`.")],
    file: Annotated[Path, Argument(help="Table or text file to label, or - for standard input.")],
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Output file, whose extension sets the format. By default, standard output.",
        ),
    ] = None,
    source: options.Source = None,
    text: options.TextColumn = None,
    language_column: options.LanguageColumn = None,
    choices: options.Choices = None,
    detector: _Detector = None,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Label new text with the strategy that `compare` kept for its language."""
    with entry_point(language_table):
        from pivotlab import api

        api.Predictor(run, detector=detector).predict_file(
            file,
            out,
            source=source,
            text=text,
            choices=choices,
            language_column=language_column,
            encoding=encoding,
        )


def inspect(
    file: Annotated[Path, Argument(help="Table of labelled examples.")],
    text: options.TextColumn = "text",
    label: options.LabelColumn = "label",
    language_column: options.LanguageColumn = "language",
    choices: options.Choices = None,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Print a labelled file's examples as pivotlab reads them, one JSON object per line."""
    with entry_point(language_table):
        from pivotlab.classify.user_data.examples import Columns
        from pivotlab.workflows.inspect import inspect as read

        columns = Columns(text or "", label, language_column or "", choices or ())
        for example in read(file, columns=columns, encoding=encoding):
            echo(json.dumps(example, ensure_ascii=False))
