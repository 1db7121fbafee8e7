"""Printing a command's result."""

import json
from typing import TYPE_CHECKING

import typer

from pivotlab.runtime.console import log

if TYPE_CHECKING:
    from pivotlab.api.result import Result


def show(result: "Result | None") -> None:
    from pivotlab.report.terminal import summary

    if result:
        typer.echo(summary(result.tables, result.findings))
        if result.folder:
            log.info("The report is %s", result.folder / "index.html")


def show_json(result: "Result") -> None:
    """Print the tables of scores as lists of rows, with null for an empty cell."""
    names = ("directions", "signatures", "significance")
    tables = {name: result.tables[name].astype(object) for name in names}
    rows = {name: x.where(x.notna(), None).to_dict("records") for name, x in tables.items()}
    typer.echo(json.dumps(rows | {"findings": result.findings}, ensure_ascii=False, indent=2))
