"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

# The panels of --help.
_METRICS = "Further metrics"
_FACTORS = "What is known of the training data"
_COLUMNS = "Columns"

Out = Annotated[
    Path, Option(metavar="DIR", help="Output folder for index.html, metrics.json and tables/.")
]
References = Annotated[
    Path, Option(metavar="DIR", help="Folder of line-aligned references, named <language>.txt.")
]
LanguageTable = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Table of extra languages, with the columns code, name, flores, family and script.",
    ),
]
Encoding = Annotated[str, Option(metavar="NAME", help="Encoding of the input, such as cp1252.")]
Model = Annotated[
    str,
    Option(
        "--model",
        metavar="MODEL",
        help="Translation engine: a hub id, a model folder or an engine file.",
    ),
]
DryRun = Annotated[
    bool,
    Option(
        "--dry-run", help="Only check the input, and list the texts that saved translations lack."
    ),
]
Beam = Annotated[int, Option(min=1, help="Beam size for decoding.")]
Backend = Annotated[Literal["ctranslate2", "transformers"], Option(help="Inference library.")]
Precision = Annotated[
    Literal["float32", "bfloat16", "float16", "int8"],
    Option(help="Numeric precision for decoding."),
]
Shortlist = Annotated[
    bool,
    Option(
        "--shortlist",
        help="Decode faster, with only the subwords of the target language and the source text. "
        "For models that pivotlab trained.",
    ),
]
Split = Annotated[bool, Option(help="Translate each line sentence by sentence.")]
Contrast = Annotated[
    float, Option(metavar="WEIGHT", help="Penalty weight in contrastive decoding, in (0, 1].")
]
Source = Annotated[
    str | None, Option("--from", metavar="LANGUAGE", help="Language of rows that give none.")
]

TextColumn = Annotated[
    str | None,
    Option(
        "--text",
        metavar="COLUMN",
        help="Column that holds the text, or two columns for a sentence pair: a,b.",
        rich_help_panel=_COLUMNS,
    ),
]
LabelColumn = Annotated[
    str,
    Option("--label", metavar="COLUMN", help="Column of gold labels.", rich_help_panel=_COLUMNS),
]
LanguageColumn = Annotated[
    str | None,
    Option(
        metavar="COLUMN", help="Column that gives each row's language.", rich_help_panel=_COLUMNS
    ),
]
Choices = Annotated[
    str | None,
    Option(
        metavar="COLUMNS",
        help="Columns of multiple-choice answers, such as a,b,c, or one column of JSON lists.",
        rich_help_panel=_COLUMNS,
    ),
]

Ter = Annotated[bool, Option("--ter", help="Also compute TER.", rich_help_panel=_METRICS)]
PlainChrf = Annotated[
    bool,
    Option(
        "--plain-chrf",
        help="Also compute chrF without n-grams of words, as WMT publishes it.",
        rich_help_panel=_METRICS,
    ),
]
SegmentScores = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE...",
        help="Scores for each line, by people or by a metric: a table with the columns system, "
        "line and one for each metric, WMT's human scores, or MQM annotations.",
        rich_help_panel=_METRICS,
    ),
]
SpBleu = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Also compute spBLEU with this tokeniser: flores200 or a SentencePiece file.",
        rich_help_panel=_METRICS,
    ),
]
CometModel = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Also compute COMET with this model: a hub id such as Unbabel/wmt22-comet-da, or a "
        "folder. Needs `make comet`.",
        rich_help_panel=_METRICS,
    ),
]
Detector = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="Also compute off-target rates with this language identifier: lid218e, a fastText "
        "file, or a pipeline's detector folder.",
        rich_help_panel=_METRICS,
    ),
]
Text = Annotated[
    Literal["raw", "retokenised"],
    Option(
        help="Score the text as it is (raw), or retokenise it first, as Tan and Monz did.",
        rich_help_panel=_METRICS,
    ),
]
LowerIsBetter = Annotated[
    list[str] | None,
    Option(
        metavar="METRIC",
        help="A metric of yours in which lower is better, such as MetricX. Repeat it for several.",
        rich_help_panel=_METRICS,
    ),
]

Sizes = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Table of each language's training sentence pairs, with columns language and pairs.",
        rich_help_panel=_FACTORS,
    ),
]
Temperature = Annotated[
    float,
    Option(
        min=1,
        help="Sampling temperature that was applied to --sizes in training.",
        rich_help_panel=_FACTORS,
    ),
]
Overlap = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Table of vocabulary overlap, with the columns src, tgt and overlap.",
        rich_help_panel=_FACTORS,
    ),
]
Pieces = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Table of subwords, with the columns language and piece; replaces --overlap.",
        rich_help_panel=_FACTORS,
    ),
]
MinPieceCount = Annotated[
    int,
    Option(
        min=1,
        help="Lowest value in the column count at which a subword of --pieces counts.",
        rich_help_panel=_FACTORS,
    ),
]
EnglishCentric = Annotated[
    bool,
    Option(
        "--english-centric",
        help="The systems were trained only into and out of English, so the rest is zero-shot.",
        rich_help_panel=_FACTORS,
    ),
]
SeenPairs = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="File that lists the first system's training directions, such as de-fr,fr-de.",
        rich_help_panel=_FACTORS,
    ),
]
Labels = Annotated[
    Literal["paper", "corrected"],
    Option(
        help="Family and script labels for Kannada and Gujarati: Tan and Monz's, or corrected.",
        rich_help_panel=_FACTORS,
    ),
]
Identifier = Annotated[
    str | None,
    Option(metavar="MODEL", help="Language identifier: lid218e or a fastText file."),
]
