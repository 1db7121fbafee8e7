"""The report's tables for the translation study. Table numbers refer to Tan and Monz."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pivotlab.core import intervals
from pivotlab.core.languages import TIERS
from pivotlab.core.published import MARK, published
from pivotlab.report.grids import Cell, Grid, folded, plain
from pivotlab.report.results import Results, select
from pivotlab.report.wording import cite, label, listed
from pivotlab.translation.analysis.variation import ANY, COMPLETE, LEADS

_EXTRA_DATA = ("monolingual_lines", "synthetic_pairs", "real_pairs")


@dataclass(frozen=True)
class TranslationTables:
    """The tables that describe each system, as in the paper."""

    results: Results
    with_published: bool  # whether the paper's own figures follow ours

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

    def seeds(self) -> Grid:
        """Tabulate each training seed's mean scores, and their standard deviation."""
        table = self.results.seed_means
        table = table.assign(seed="seed " + table.seed.astype(str))
        keys = ["metric", "group", "system"]
        spread = table.groupby(keys, sort=False)["mean"].std().reset_index().assign(seed="sd")
        table = pd.concat([table, spread])
        table = pd.concat(
            select(table, metric=name) for name in [*self.results.metrics, "off_target"]
        )
        return folded(table, keys, "seed", ["mean"])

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
        cautions = []
        for row in table.itertuples():
            controls = [
                f"{name} (r = {getattr(row, name):.2f})" for name in row.also_in.split(" and ")
            ]
            cautions.append(
                f"Caution for {row.system}: the {label(row.feature)} also correlates with the "
                f"scores of {listed(controls)}."
            )
        return cautions

    def claims(self, paper: str) -> Grid:
        """Tabulate a paper's claims. A verdict that rests on one seed is followed by its scope."""
        table = self.results.rows("claims", paper=paper)
        figures = plain(table[["published", "ours", "ours_low", "ours_high"]])
        rows = []
        filled = table.astype(object).fillna("")
        for row, cells in zip(filled.itertuples(), figures.rows, strict=True):
            words = f"{row.verdict} {row.scope}".rstrip()
            verdict = Cell(words, note=row.note, cites=cite("claims", row))
            rows.append([Cell(row.claim, note=row.measure), *cells, verdict])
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
        """Tabulate what the analysis left out, with the systems and metrics that it concerns."""
        groups = self.results["omitted"].fillna("").groupby(["factor", "reason"], sort=False)
        lists = groups.agg(lambda names: ", ".join(names.unique()))
        return plain(lists.reset_index())


def _with_intervals(names: list[str]) -> list[str]:
    return [*names, *intervals.columns(*names)]


@dataclass(frozen=True)
class RemedyTables:
    """The tables on the remedies for poor zero-shot translation."""

    results: Results

    def effects(self, metric: str) -> Grid:
        """Tabulate each remedy's effects, with the verdict that `significance` has on its gain."""
        table = self.results.rows("remedies", metric=metric).reset_index(drop=True)
        changes = _with_intervals(["gain", "gap_closed", "supervised_change"])
        table.loc[table.system == table.baseline, changes] = np.nan
        p_values, verdicts, extra_data = [], [], []
        for row in table.itertuples():
            test = self.results.zero_shot_test(row.system, row.baseline, metric)
            p_values.append(test.p_adjusted if test else np.nan)
            verdicts.append(Cell(test.verdict, cites=cite("significance", test)) if test else None)
            used = [name for name in _EXTRA_DATA if getattr(row, name, 0)]
            extra_data.append(", ".join(f"{getattr(row, name):,} {label(name)}" for name in used))
        table = table.assign(
            p_adjusted=p_values,
            verdict=verdicts,
            extra_data=[data or "none" for data in extra_data],
        )
        shown = ["system", *_with_intervals(["zero_shot", "over_unrelated", "gain"])]
        shown += ["p_adjusted", "verdict"]
        shown += _with_intervals(["gap_closed", "off_target", "supervised_change"])
        return plain(table[[*shown, "passes", "extra_data"]].dropna(axis=1, how="all"))

    def symptom(self, metric: str) -> Grid:
        """Tabulate off-target rate, spread, correlations and R² for the baseline and remedies."""

        def with_baseline(name: str) -> pd.DataFrame:
            tables = (name, f"remedy_{name}")
            return pd.concat([self.results.rows(table, metric=metric) for table in tables])

        table = self.results.rows("remedies", metric=metric)
        # Each row of the grid: the table that has its figures, its title, and their column.
        figures = [(table, name, name) for name in ("off_target", "on_target", "sd", "cv")]
        correlations, fits = with_baseline("correlations"), with_baseline("regressions")
        if len(correlations):
            for feature, found in correlations.groupby("feature", sort=False):
                figures.append((found, feature, "pearson"))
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
        seed = ["seed"] if self.results.seeds() > 1 else []
        return plain(table[[*seed, "system", "setting", "zero_shot", "supervised", "chosen"]])
