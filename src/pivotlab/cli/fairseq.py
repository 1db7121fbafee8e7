"""`pivotlab import-fairseq` and `export-fairseq`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pivotlab.runtime.console import log
from pivotlab.runtime.entry import entry_point
from pivotlab.userfiles.run_folder import RunFolder

_Out = Annotated[Path, typer.Option(metavar="DIR", help="Output folder.")]


def import_fairseq(
    checkpoint: Annotated[Path, typer.Argument(help="fairseq checkpoint (.pt) to import.")],
    dictionary: Annotated[
        Path, typer.Option(metavar="FILE", help="fairseq dictionary of the model.")
    ],
    spm: Annotated[
        Path, typer.Option(metavar="FILE", help="SentencePiece model used in training.")
    ],
    out: _Out,
    convention: Annotated[
        Literal["moses", "moses-split-marks"] | None,
        typer.Option(
            help="Tokenisation of the training text; moses-split-marks also splits off Indic "
            "viramas and nuktas. By default it is inferred from the dictionary."
        ),
    ] = None,
    lang_dict: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="File given to fairseq-train as --lang-dict."),
    ] = None,
) -> None:
    """Make a model folder from a fairseq checkpoint. fairseq itself is not needed."""
    command = "import-fairseq"
    inputs = checkpoint, dictionary, spm, lang_dict
    with entry_point(), RunFolder(out, command, inputs).writing() as folder:
        from pivotlab.engines.model.layout import MODEL
        from pivotlab.translation.fairseq import importing

        importing.import_fairseq(
            checkpoint, dictionary, spm, folder, convention, lang_dict, command=command
        )
        manifest = MODEL.read(folder)
        typer.echo(f"languages: {' '.join(manifest['tags'])}\nconvention: {manifest['convention']}")


def export_fairseq(
    data: Annotated[Path, typer.Argument(help="Data folder of a profile, such as data/paper.")],
    out: _Out,
) -> None:
    """Write a pipeline's corpus as binary data for fairseq-train."""
    command = "export-fairseq"
    with entry_point(), RunFolder(out, command, data).writing() as folder:
        from pivotlab.translation.fairseq import exporting

        exporting.export_fairseq(data / "corpus", data / "subwords", folder, command=command)
        manifest = exporting.FAIRSEQ_DATA.read(folder)
        log.info("Give fairseq-train the folder %s and these flags:", out)
        typer.echo(
            "--task translation_multi_simple_epoch --encoder-langtok tgt "
            f"--langs {manifest['langs']} --lang-pairs {manifest['lang_pairs']}"
        )
