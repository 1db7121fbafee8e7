"""The report's tables on the remedies for poor zero-shot translation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pivotlab.core import intervals
from pivotlab.report.grids import Cell, Grid, plain
from pivotlab.report.results import Results, select
from pivotlab.report.wording import label

_EXTRA = ("monolingual_lines", "synthetic_pairs", "real_pairs")


def _with_intervals(names: list[str]) -> list[str]:
    return [*names, *intervals.columns(*names)]


@dataclass(frozen=True)
class Remedies:
    results: Results

    def effects(self, metric: str) -> Grid:
        table = self.results.rows("remedies", metric=metric).reset_index(drop=True)
        changes = ["gain", "gap_closed", "supervised_change"]
        table.loc[table.system == table.baseline, _with_intervals(changes)] = np.nan
        shown = _with_intervals(["zero_shot", *changes[:2], "off_target", changes[2]])
        shown[1:1] = _with_intervals(["over_unrelated"])
        table["extra_data"] = [
            ", ".join(f"{row[x]:,} {label(x)}" for x in _EXTRA if row.get(x)) or "none"
            for row in table.to_dict("records")
        ]
        return plain(table[["system", *shown, "passes", "extra_data"]].dropna(axis=1, how="all"))

    def symptom(self, metric: str) -> Grid:
        """Tabulate off-target rate, spread, correlations and R² for the baseline and remedies."""
        results, table = self.results, self.results.rows("remedies", metric=metric)
        figures = [(table, x, x) for x in ("off_target", "on_target", "sd", "cv")]
        tied, fits = (
            pd.concat([results.rows(x + name, metric=metric) for x in ("", "remedy_")])
            for name in ("correlations", "regressions")
        )
        if len(tied):
            figures += [(x, name, "pearson") for name, x in tied.groupby("feature", sort=False)]
            fits = select(fits, fit="held_out_target").drop_duplicates("system", keep="last")
            figures.append((fits, "r2", "r2"))
        rows = []
        for found, name, column in figures:
            aligned = table[["system"]].merge(found, how="left")[_with_intervals([column])]
            if aligned[column].notna().any():
                rows.append([Cell(label(name)), *(cell for (cell,) in plain(aligned).rows)])
        return Grid([], [("", False), *((name, True) for name in table.system)], rows)

    def choices(self) -> Grid:
        table = self.results["remedy_choices"]
        table = table.assign(chosen=table.chosen.map({True: "yes", False: ""}))
        return plain(table[["system", "setting", "zero_shot", "supervised", "chosen"]])
