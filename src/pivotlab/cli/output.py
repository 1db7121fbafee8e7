"""Printing a command's result."""

import json
from typing import TYPE_CHECKING

import typer

from pivotlab.runtime.console import log

if TYPE_CHECKING:
    from pivotlab.api.result import Result


def show(result: "Result | None") -> None:
    """Print a result's main tables and findings. A dry run has no result."""
    from pivotlab.report.terminal import summary

    if result:
        typer.echo(summary(result.tables, result.findings))
        if result.folder:
            log.info("The report is %s", result.folder / "index.html")


def show_json(result: "Result") -> None:
    """Print the tables of scores as lists of rows, with null for an empty cell."""
    printed: dict[str, object] = {}
    names = ["directions", "signatures", "significance", "ranks", "pairs"]
    names += [name for name in ("by_reference", "metric_agreement") if name in result.tables]
    for name in names:
        table = result.tables[name].astype(object)
        printed[name] = table.where(table.notna(), None).to_dict("records")
    printed["findings"] = result.findings
    typer.echo(json.dumps(printed, ensure_ascii=False, indent=2))
