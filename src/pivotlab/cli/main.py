"""The `pivotlab` command. Heavy libraries load only once a command runs."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import typer
from typer.core import TyperCommand

from pivotlab.cli import (
    classification,
    diff,
    explain,
    export,
    fairseq,
    pipeline,
    predict,
    translation,
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """Study zero-shot translation and cross-lingual classification on your own files.

    To run the research pipeline itself, use `dvc repro`.
    """


class _Command(TyperCommand):
    """A command whose options for files take several, so that `--test data/*.csv` works.

    An option that takes one value may be given only once, so that no value is dropped.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        file_options = set()
        for parameter in self.params:
            if parameter.metavar == "FILE...":
                file_options.update(parameter.opts)
        expanded = []  # `--test a b` becomes `--test a --test b`
        option = ""
        for previous, word in pairwise(["", *args]):
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in file_options and previous != option:
                expanded.append(option)
            expanded.append(word)
        _, _, given = self.make_parser(ctx).parse_args(list(expanded))
        for parameter, count in Counter(given).items():
            if count > 1 and not (parameter.multiple or getattr(parameter, "is_flag", False)):
                ctx.fail(f"{parameter.opts[0]} takes one value, and is given {count} times.")
        return super().parse_args(ctx, expanded)


_PANELS: dict[str, list[Callable[..., None]]] = {
    "Classification": [
        classification.compare,
        classification.diagnose,
        predict.predict,
        export.export,
        classification.inspect,
    ],
    "Translation": [
        translation.translate,
        translation.score,
        explain.explain,
        translation.evaluate,
        fairseq.import_fairseq,
        fairseq.export_fairseq,
    ],
    "The pipeline": [
        pipeline.init,
        pipeline.doctor,
        pipeline.plan,
        pipeline.fetch,
        pipeline.dry_run,
        diff.diff,
        pipeline.cache,
    ],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(cls=_Command, rich_help_panel=_panel)(_command)
app.command(hidden=True)(pipeline.stage)
