"""`pivotlab diff`."""

from pathlib import Path
from typing import Annotated

import typer

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.console import terminal


def diff(
    baseline: Annotated[
        str,
        typer.Argument(help="A git revision, a DVC experiment's name, or a folder of `compare`."),
    ] = "HEAD",
    others: Annotated[
        list[str] | None,
        typer.Argument(
            help="Revisions or experiments to test against it, or another folder of `compare`; "
            "by default the workspace."
        ),
    ] = None,
    figure: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY",
            help="Test only these figures of metrics.json, such as '*.zero_shot.chrf'; "
            "repeatable. The first ranks the experiments.",
        ),
    ] = None,
    latex: Annotated[
        bool, typer.Option("--latex", help="Print a LaTeX table in place of Markdown.")
    ] = False,
) -> None:
    """Test which results differ between commits, experiments, or two runs of `compare`."""
    names, figures = [baseline, *(others or [])], figure or []
    with terminal():
        if _are_run_folders(names):
            from pivotlab.pipeline.run_diff import diff_runs

            if figures or latex:
                raise PivotlabError("--figure and --latex are for a pipeline, not for run folders")
            text = diff_runs(Path(names[0]), Path(names[1]))
        elif latex:
            from pivotlab.pipeline.latex import latex_tables

            text = latex_tables(*names, figures=figures)
        else:
            from pivotlab.pipeline.diff import diff as diff_revisions

            text = diff_revisions(*names, figures=figures)
        typer.echo(text, nl=False)


def _are_run_folders(names: list[str]) -> bool:
    """Say whether there are two names, of which one is a folder and no revision."""
    from pivotlab.pipeline.stored_results import find_commit

    return len(names) == 2 and any(Path(name).is_dir() and not find_commit(name) for name in names)
