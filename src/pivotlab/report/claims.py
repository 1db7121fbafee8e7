"""The verdicts on the papers' claims, as a table and as findings."""

import pandas as pd

from pivotlab.core import intervals
from pivotlab.core.claims import COLUMNS, CONTRADICTED, NOT_RUN, SHOWN
from pivotlab.core.verdicts import UNCLEAR
from pivotlab.report.grids import Cell, Grid, plain
from pivotlab.report.results import Results, select
from pivotlab.report.wording import Finding, cite, cite_all

_COUNTED = {
    SHOWN: "shows {}",
    CONTRADICTED: "contradicts {}",
    UNCLEAR: "cannot tell on {}",
    NOT_RUN: "does not test {}",
}


def claims_grid(results: Results, name: str, **wanted: str) -> Grid:
    """Tabulate some of a table's claims. A verdict that rests on one seed has its scope."""
    table = results.rows(name, **wanted).reindex(columns=COLUMNS)
    ours = ["ours", "raw"] if table.raw.notna().any() else ["ours"]
    figures = plain(table[["published", *ours, *intervals.columns(*ours)]], "ours")
    titles = {"raw": "ours, on raw scores"}
    rows = []
    filled = table.astype(object).fillna("")
    for row, cells in zip(filled.itertuples(), figures.rows, strict=True):
        words = f"{row.verdict} {row.scope}".rstrip()
        reason = f"{row.reason[0].upper()}{row.reason[1:]}." if row.reason else ""
        verdict = Cell(words, note=f"{reason} {row.note}".strip(), cites=cite(name, row))
        rows.append([Cell(row.claim, note=row.measure), *cells, verdict])
    columns = [(titles.get(title, title), True) for title, _ in figures.columns]
    return Grid([], [("claim", False), *columns, ("verdict", False)], rows)


def claim_findings(results: Results) -> list[Finding]:
    """Count the verdicts on this run's models, and then those on each size of NLLB."""
    found = []
    if "claims" in results:
        table = results["claims"]
        finding = Finding("verdicts", leads=True)
        _count(finding, f"Of the papers' {len(table)} main claims, this run", "claims", table)
        found.append(finding)
    if "nllb_claims" in results:
        for model, table in results["nllb_claims"].groupby("model", sort=False):
            finding = Finding("nllb-claims", leads=True)
            finding.state(f"{model} is not English-centric, unlike Tan and Monz's models.")
            _count(finding, f"Of their {len(table)} main claims, it", "nllb_claims", table)
            found.append(finding)
    return found


def _count(finding: Finding, subject: str, name: str, table: pd.DataFrame) -> None:
    for verdict, words in _COUNTED.items():
        rows = select(table, verdict=verdict)
        if len(rows):
            finding.state(f"{subject} {words.format(len(rows))}.", cite_all(name, rows))
            subject = "It"
    if (table.verdict == UNCLEAR).any():
        finding.detail("The table of claims gives the reason for each that is left open.")
    if table.scope.notna().any():
        decided = table.verdict.isin([SHOWN, CONTRADICTED]).sum()
        count = table.scope.count()
        which = "every claim" if count == decided else f"{count} of the {decided}"
        finding.state(
            f"For {which} that it decides, the seed was not varied, "
            "so the verdict holds only for these training runs."
        )
