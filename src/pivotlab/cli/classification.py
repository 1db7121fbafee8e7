"""`pivotlab compare`, `diagnose` and `inspect`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, echo

from pivotlab.classification.data.user.examples import Columns
from pivotlab.classification.strategies import COMPARE_DEFAULT, STRATEGIES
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
_DATA = "Selecting rows"
_TRAIN = "Training set: CSV, TSV, JSON, Parquet or xlsx files."
_Where = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Use only such training rows, as in partition=train. May be repeated.",
        rich_help_panel=_DATA,
    ),
]
_TestWhere = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="Use only such test rows.", rich_help_panel=_DATA),
]
_Drop = Annotated[
    bool,
    Option(
        "--drop-unknown-labels",
        help="Leave out test rows whose label is not in the training set.",
        rich_help_panel=_DATA,
    ),
]
_Engine = Annotated[
    str,
    Option(
        metavar="MODEL",
        help="Translation engine: a hub id, a model folder or an engine file.",
        rich_help_panel=_MODELS,
    ),
]
_Encoder = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Multilingual encoder: labse, minilm, xlmr, a hub id or a folder. By default minilm.",
        rich_help_panel=_MODELS,
    ),
]
_English = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Encoder for translate-test, in the training language: roberta, deberta, a hub id or "
        "a folder. By default a MiniLM.",
        rich_help_panel=_MODELS,
    ),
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
_DryRun = Annotated[
    bool,
    Option(
        "--dry-run", help="Only print the plan, and list the texts that saved translations lack."
    ),
]


def compare(
    context: Context,
    out: options.Out,
    train: Annotated[
        list[Path] | None,
        Option(metavar="FILE...", help=f"{_TRAIN} With --classifier it is optional."),
    ] = None,
    test: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE...",
            help="Labelled test set in other languages. Without it, nothing can be ranked.",
        ),
    ] = None,
    unlabelled: Annotated[
        list[Path] | None,
        Option(metavar="FILE...", help="Text in the other languages, without labels, to adapt to."),
    ] = None,
    dev: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE...", help="Labelled set on which to choose, in place of the test set."
        ),
    ] = None,
    quick: Annotated[
        bool,
        Option(
            "--quick",
            help="Train only linear probes, and translate only if --engine or --methods asks.",
        ),
    ] = False,
    rank_by: Annotated[
        str, Option(metavar="METRIC", help="Metric by which to rank: accuracy or macro-f1.")
    ] = "accuracy",
    methods: Annotated[str, Option(metavar="NAMES", help=_METHODS)] = ",".join(COMPARE_DEFAULT),
    languages: Annotated[
        str, Option(metavar="LIST", help="Use only these target languages, such as de,fr.")
    ] = "",
    keep: Annotated[
        str | None,
        Option(metavar="METHOD", help="Strategy to save for all languages, not each one's best."),
    ] = None,
    source: options.Source = None,
    train_language: Annotated[
        str | None,
        Option(
            metavar="LANGUAGE",
            help="Language of the training set. By default its commonest, or else English.",
        ),
    ] = None,
    where: _Where = None,
    test_where: _TestWhere = None,
    dev_where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Use only such dev rows.", rich_help_panel=_DATA),
    ] = None,
    drop_unknown_labels: _Drop = False,
    dry_run: _DryRun = False,
    text: options.TextColumn = "text",
    label: options.LabelColumn = "label",
    language_column: options.LanguageColumn = "language",
    choices: options.Choices = None,
    engine: Annotated[
        list[str],
        Option(
            metavar="MODEL",
            help="Translation engine: a hub id, a model folder or an engine file. Repeat it to "
            "compare engines. The default is left out if it cannot be downloaded.",
            rich_help_panel=_MODELS,
        ),
    ] = [DEFAULT_ENGINE],  # noqa: B006
    encoder: Annotated[
        list[str] | None,
        Option(
            metavar="MODEL",
            help="Multilingual encoder: labse, minilm, xlmr, a hub id or a folder. Repeat it to "
            "compare encoders. By default labse and minilm.",
            rich_help_panel=_MODELS,
        ),
    ] = None,
    classifier: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="A classifier that is already trained in the source language, as a hub id or a "
            "folder. Other languages are translated for it.",
            rich_help_panel=_MODELS,
        ),
    ] = None,
    english_encoder: _English = None,
    detector: options.Identifier = None,
    changes: _Changes = None,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Rank encoders and cross-lingual strategies on your data, and save each language's best."""
    with entry_point(language_table):
        from pivotlab.api.classification import Models
        from pivotlab.api.classification import compare as run

        given_as = context.get_parameter_source("engine")
        engines = [] if given_as and given_as.name == "DEFAULT" else engine
        result = run(
            train or None,
            test or None,
            out,
            dev=dev or None,
            unlabelled=unlabelled or None,
            quick=quick,
            rank_by=rank_by,
            methods=methods,
            languages=languages,
            keep=keep,
            source=source,
            train_language=train_language,
            dev_where=dev_where or (),
            where=where or (),
            test_where=test_where or (),
            drop_unknown_labels=drop_unknown_labels,
            columns=Columns(text or "", label, language_column or "", choices or ()),
            models=Models(engines, encoder, english_encoder, detector, classifier),
            settings=parse_changes(changes or []),
            encoding=encoding,
            dry_run=dry_run,
        )
        show(result)


def diagnose(
    train: Annotated[list[Path], Option(metavar="FILE...", help=_TRAIN)],
    test: Annotated[list[Path], Option(metavar="FILE...", help="Labelled test set in English.")],
    languages: Annotated[str, Option(metavar="LIST", help="Target languages, such as de,fr.")],
    out: options.Out,
    where: _Where = None,
    test_where: _TestWhere = None,
    drop_unknown_labels: _Drop = False,
    dry_run: _DryRun = False,
    text: options.TextColumn = "text",
    label: options.LabelColumn = "label",
    language_column: options.LanguageColumn = "language",
    choices: options.Choices = None,
    engine: _Engine = DEFAULT_ENGINE,
    encoder: _Encoder = None,
    english_encoder: _English = None,
    detector: options.Identifier = None,
    changes: _Changes = None,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Split the cross-lingual transfer gap into its sources, using only English labelled data."""
    with entry_point(language_table):
        from pivotlab.api.classification import Models
        from pivotlab.api.classification import diagnose as run

        result = run(
            train,
            test,
            out,
            languages=languages,
            where=where or (),
            test_where=test_where or (),
            drop_unknown_labels=drop_unknown_labels,
            columns=Columns(text or "", label, language_column or "", choices or ()),
            models=Models(engine, encoder, english_encoder, detector),
            settings=parse_changes(changes or []),
            encoding=encoding,
            dry_run=dry_run,
        )
        show(result)


def inspect(
    file: Annotated[Path, Argument(help="Table of labelled examples.")],
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Print only such rows.")
    ] = None,
    text: options.TextColumn = "text",
    label: options.LabelColumn = "label",
    language_column: options.LanguageColumn = "language",
    choices: options.Choices = None,
    encoding: options.Encoding = UTF8,
    language_table: options.LanguageTable = None,
) -> None:
    """Print a labelled file's examples as pivotlab reads them, one JSON object per line."""
    with entry_point(language_table):
        from pivotlab.api.inspection import inspect as read

        columns = Columns(text or "", label, language_column or "", choices or ())
        for example in read(file, columns=columns, where=where or (), encoding=encoding):
            echo(json.dumps(example, ensure_ascii=False))
