"""The report's tables for the translation study. Table numbers refer to Tan and Monz."""

from dataclasses import dataclass

import pandas as pd

from pivotlab.core.languages import TIERS
from pivotlab.core.published import MARK, published
from pivotlab.report.grids import Cell, Grid, folded, plain
from pivotlab.report.results import Results, select
from pivotlab.report.wording import label, listed
from pivotlab.translation.analysis.variation import ANY, COMPLETE, LEADS


@dataclass(frozen=True)
class Tables:
    results: Results
    with_published: bool  # false for a user's own systems, to which the paper's do not compare

    def _rows(self, name: str, metrics: list[str]) -> pd.DataFrame:
        """Return a table's rows metric by metric, with ours before any published ones."""
        table = self.results[name]
        if self.with_published:
            table = pd.concat([table, published(name, metrics)], ignore_index=True)
        return pd.concat([select(table, metric=metric) for metric in metrics])

    def variation(self) -> Grid:
        """Tabulate the mean and coefficient of variation of each group of directions (Table 1)."""
        table = self._rows("variation", [*self.results.metrics, "off_target"])
        table = table[~table.group.str.startswith(COMPLETE)]
        if not self.results.directions_differ:
            return folded(table, ["metric", "system"], "group", ["mean", "cv"])
        ours = table[~table.system.str.endswith(MARK)]
        return folded(ours, ["metric", "system"], "group", ["mean", "cv", "n"])

    def complete_variation(self) -> Grid:
        """Tabulate Table 1 for the systems that have every direction, if others lack some."""
        table = self._rows("variation", [*self.results.metrics, "off_target"])
        is_complete = table.group.str.startswith(COMPLETE)
        table = table[is_complete | (table.system.str.endswith(MARK) & is_complete.any())]
        table = table.assign(group=table.group.str.removeprefix(COMPLETE))
        return folded(table, ["metric", "system"], "group", ["mean", "cv", "n"])

    def leads(self) -> Grid:
        """Tabulate each system's paired lead over the two controls."""
        table = self.results["variation"].dropna(subset=LEADS, how="all")
        table = table[table.group.isin(["en_to_x", "x_to_en", "zero_shot"])]
        return folded(table, ["metric", "system"], "group", LEADS)

    def reasons(self, name: str, **wanted: str) -> list[str]:
        """Explain why values in a table are missing, naming the rows for each reason."""
        table, sentences = self.results.rows(name, **wanted), []
        key = next(key for key in ("group", "tier", "feature", "features") if key in table)
        for reason, blank in table.groupby("reason", sort=False):
            where = [
                system
                if len(rows) == len(select(table, system=system))
                else f"{system} ({'; '.join(map(label, rows[key].unique()))})"
                for system, rows in blank.groupby("system", sort=False)
            ]
            sentences.append(f"For {listed(where)}: {reason}.")
        return sentences

    def confounds(self, metric: str) -> list[str]:
        """Return a caution for each correlation that a control system shows too."""
        table = self.results.rows("correlations", metric=metric).dropna(subset="also_in")
        return [
            f"Caution for {row.system}: the {label(row.feature)} also goes with the scores of "
            + listed([f"{x} (r = {getattr(row, x):.2f})" for x in row.also_in.split(" and ")])
            + "."
            for row in table.itertuples()
        ]

    def claims(self, paper: str) -> Grid:
        table = self.results.rows("claims", paper=paper)
        figures = plain(table[["published", "ours", "ours_low", "ours_high"]])
        rows = [
            [Cell(x.claim, x.measure), *cells, Cell(x.verdict, x.note)]
            for x, cells in zip(
                table.astype(object).fillna("").itertuples(), figures.rows, strict=True
            )
        ]
        return Grid([], [("claim", False), *figures.columns, ("verdict", False)], rows)

    def seen(self, system: str) -> Grid:
        """Tabulate scores by what `system` saw in training (Table 2; means of Figures 9 to 11)."""
        table = self._rows("seen", self.results.metrics)
        ours = table.according_to == system
        table = table[ours | (table.according_to.isna() & table.group.isin(table[ours].group))]
        by_pairs = "english_centric" in set(table.group)
        values = ["mean", "cv", "n"] if by_pairs else ["mean"]
        return folded(table, ["metric", "system"], "group", values)

    def tiers(self, system: str, metric: str) -> Grid:
        """Tabulate the mean score from each resource tier into each other (Table 3)."""
        table = self.results.rows("tiers", system=system, metric=metric)
        order = {tier: place for place, tier in enumerate(["english", *TIERS, ANY])}
        table = table.sort_values(["tgt_tier", "src_tier"], key=lambda tiers: tiers.map(order))
        grid = folded(table.rename(columns={"src_tier": "from"}), ["from"], "tgt_tier", ["mean"])
        rows = sorted(grid.rows, key=lambda row: row[0].text != "English")
        return Grid([("", 1), ("into", len(grid.columns) - 1)], grid.columns, rows)

    def correlations(self, metric: str, statistic: str) -> Grid:
        """Tabulate each feature's correlation with the zero-shot scores (Table 4)."""
        return folded(self._rows("correlations", [metric]), ["system"], "feature", [statistic])

    def regressions(self, metric: str) -> Grid:
        """Tabulate each regression's R², MAE and RMSE (Tables 4 and 5)."""
        table = self.results.rows("regressions", metric=metric)
        return folded(table, ["system", "features", "n"], "fit", ["r2", "mae", "rmse"])

    def coefficients(self, metric: str) -> Grid:
        """Tabulate the coefficients of each system's largest regression."""
        table = self.results.rows("coefficients", metric=metric)
        table = table[table.features == table.groupby("system").features.transform("last")]
        return folded(table, ["system"], "feature", ["coefficient"])

    def groups(self, metric: str, feature: str) -> Grid:
        """Tabulate scores within and across language families or scripts (Tables 6 and 12)."""
        table = select(self._rows("groups", [metric]), feature=feature)
        values = ["same", "different", "difference", "difference_low", "difference_high", "p"]
        return plain(table[["system", "side", "tier", *values, "also_in"]])

    def off_target(self, metric: str) -> Grid:
        """Tabulate the correlations of zero-shot scores with the off-target rate (Table 13)."""
        values = ["pearson", "spearman", "min", "max", "n"]
        return folded(self._rows("off_target", [metric]), ["system"], "group", values)

    def english_correlations(self, metric: str) -> Grid:
        table = self.results.rows("english_correlations", metric=metric)
        return folded(table, ["system", "group"], "feature", ["pearson"])

    def omitted(self) -> Grid:
        table = self.results["omitted"].fillna("")
        lists = table.groupby(["factor", "reason"], sort=False).agg(lambda x: ", ".join(x.unique()))
        return plain(lists.reset_index())
