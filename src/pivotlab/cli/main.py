"""The `pivotlab` command. Heavy libraries load only once a command runs."""

from collections.abc import Callable

import typer

from pivotlab.cli import classification, fairseq, pipeline, translation

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """Study zero-shot translation and cross-lingual classification on your own files.

    To run the research pipeline itself, use `dvc repro`.
    """


_PANELS: dict[str, list[Callable[..., None]]] = {
    "Classification": [
        classification.compare,
        classification.diagnose,
        classification.predict,
        classification.inspect,
    ],
    "Translation": [
        *(translation.translate, translation.score, translation.explain, translation.evaluate),
        *(fairseq.import_fairseq, fairseq.export_fairseq),
    ],
    "The pipeline": [pipeline.init, pipeline.plan, pipeline.cache],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.command(hidden=True)(pipeline.stage)
