"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

_METRICS, _FACTORS = "Further metrics", "What is known of the training data"
_COLUMNS = "Columns"

Out = Annotated[Path, Option(metavar="DIR", help="For index.html, metrics.json and tables/.")]
References = Annotated[
    Path, Option(metavar="DIR", help="<language>.txt files that agree line by line.")
]
_TABLE = "A table of further languages: code, name, flores, family, script."
LanguageTable = Annotated[Path | None, Option(metavar="FILE", help=_TABLE)]
Languages = Annotated[
    Path | None, Option("--language-table", "--languages", metavar="FILE", help=_TABLE)
]
Encoding = Annotated[str, Option(metavar="NAME", help="Of the input's text, such as cp1252.")]
Model = Annotated[
    str,
    Option(
        "--model",
        metavar="MODEL",
        help="A hub id or a folder: pivotlab's, NLLB, M2M-100, mBART50 or T5.",
    ),
]
Beam = Annotated[int, Option(min=1)]
Backend = Literal["ctranslate2", "transformers"]
Precision = Literal["float32", "bfloat16", "float16", "int8"]
Split = Annotated[bool, Option(help="Translate each line sentence by sentence.")]
Contrast = Annotated[float, Option(metavar="WEIGHT", help="Of each rival, for contrastive.")]
Source = Annotated[
    str | None, Option("--from", metavar="LANGUAGE", help="Of the rows that name no language.")
]

TextColumn = Annotated[
    str | None,
    Option("--text", metavar="COLUMN", help="Or two for a pair: a,b.", rich_help_panel=_COLUMNS),
]
LabelColumn = Annotated[str, Option("--label", metavar="COLUMN", rich_help_panel=_COLUMNS)]
LanguageColumn = Annotated[str | None, Option(metavar="COLUMN", rich_help_panel=_COLUMNS)]
Choices = Annotated[
    str | None,
    Option(metavar="COLUMNS", help="For multiple choice: a,b,c.", rich_help_panel=_COLUMNS),
]

SpBleu = Annotated[
    str | None,
    Option(metavar="MODEL", help="flores200, or a SentencePiece file.", rich_help_panel=_METRICS),
]
CometModel = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Such as Unbabel/wmt22-comet-da, or a folder. Needs `make comet`.",
        rich_help_panel=_METRICS,
    ),
]
Detector = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="For off-target rates: lid218e, a fastText file, or a pipeline's detector folder.",
        rich_help_panel=_METRICS,
    ),
]
Text = Annotated[
    Literal["raw", "retokenised"],
    Option(help="retokenised scores as Tan and Monz did.", rich_help_panel=_METRICS),
]

Sizes = Annotated[
    Path | None,
    Option(metavar="FILE", help="Columns language and pairs.", rich_help_panel=_FACTORS),
]
Temperature = Annotated[
    float, Option(min=1, help="That those pairs were sampled at.", rich_help_panel=_FACTORS)
]
Overlap = Annotated[
    Path | None,
    Option(metavar="FILE", help="Columns src, tgt and overlap.", rich_help_panel=_FACTORS),
]
Pieces = Annotated[
    Path | None,
    Option(metavar="FILE", help="Or columns language and piece.", rich_help_panel=_FACTORS),
]
SeenPairs = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="The directions that the first system was trained on, as de-fr,fr-de.",
        rich_help_panel=_FACTORS,
    ),
]
Labels = Annotated[
    Literal["paper", "corrected"],
    Option(help="Families and scripts of Kannada and Gujarati.", rich_help_panel=_FACTORS),
]
