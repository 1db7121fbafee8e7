"""The return value of the commands that write a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pivotlab.report.facts import RunFacts

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Result:
    folder: Path | None  # None if no report was asked for
    tables: Mapping[str, "pd.DataFrame"]  # the tables in `folder/tables/`, by name
    findings: list[str]  # the report's findings and cautions, most useful first


def finish(
    scratch: Path, out: Path, tables: Mapping[str, "pd.DataFrame"], facts: RunFacts
) -> Result:
    """Write the tables and their report into `scratch`, which is about to become `out`."""
    from pivotlab.core.tables import write_table
    from pivotlab.report.page import write_report

    for name, table in tables.items():
        write_table(scratch / "tables" / f"{name}.csv", table)
    return Result(out, tables, write_report(scratch, facts))
