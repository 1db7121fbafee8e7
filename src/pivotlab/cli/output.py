"""Printing a command's result."""

from typing import TYPE_CHECKING

import typer

from pivotlab.runtime.console import log

if TYPE_CHECKING:
    from pivotlab.workflows.result import Result


def show(result: "Result | None") -> None:
    from pivotlab.report.terminal import summary

    if result:
        typer.echo(summary(result.tables, result.findings))
        log.info("The report is %s", result.folder / "index.html")
