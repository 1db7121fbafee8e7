"""The report's tables for the translation study. Table numbers refer to Tan and Monz."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pivotlab.core import intervals
from pivotlab.core.claims import COLUMNS
from pivotlab.core.controls import CONTROLS
from pivotlab.core.languages import TIERS
from pivotlab.core.published import MARK, published
from pivotlab.core.varieties import language_name
from pivotlab.core.verdicts import UNCLEAR
from pivotlab.report.grids import Cell, Grid, folded, plain
from pivotlab.report.results import Results, anchor, select
from pivotlab.report.translation.evidence import (
    control_r,
    remedy_group,
    score_cell,
    shortfalls,
    shown_claim,
    shown_effects,
    why_no_verdict,
)
from pivotlab.report.wording import cite, label, listed
from pivotlab.translation.analysis.variation import ANY, COMPLETE, LEADS

_EXTRA_DATA = ("monolingual_lines", "synthetic_pairs", "real_pairs")
_IN_POINTS = ["mean", "min", "max", "same", "different", "difference", "score", "expected", *LEADS]


@dataclass(frozen=True)
class TranslationTables:
    """The tables that describe each system, as in the paper."""

    results: Results
    with_published: bool  # whether the paper's own figures follow ours

    anchor = staticmethod(anchor)

    def _with_digits(self, table: pd.DataFrame) -> pd.DataFrame:
        """Format the figures that are in their metric's own units."""
        rows, cells = list(table.itertuples()), {}
        for name in table.columns.intersection(_IN_POINTS):
            cells[name] = [
                score_cell(self.results, row, name) if pd.notna(getattr(row, name)) else None
                for row in rows
            ]
        return table.assign(**cells)

    def _folded(self, table: pd.DataFrame, rows: list[str], across: str, values: list[str]) -> Grid:
        grid = folded(self._with_digits(table), rows, across, values)
        return _numbers_in(grid, range(len(rows), len(grid.columns)))

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        """Call the groups supervised and zero-shot only if that holds for all of our systems."""
        ours = [name for name in table.system.unique() if not name.endswith(MARK)]
        names = self.results.training.group_names(*ours)
        names |= {f"zero_shot_{x}": f"{names['zero_shot']}, {x}" for x in ("seen", "unseen")}
        return table.assign(group=table.group.replace(names))

    def training(self) -> list[str]:
        """Say what is known of the directions that the systems were trained on."""
        training, systems = self.results.training, list(self.results.main_metrics)
        centric = [name for name in systems if training.is_english_centric(name)]
        unknown = [name for name in systems if name not in training.directions]
        sentences = []
        if centric:
            sentences.append(
                f"For {listed(centric)}, training covered only the directions with English on one "
                "side. Those are “supervised”, and all others are “zero-shot”."
            )
        for name in filter(training.has_own_list, systems):
            sentences.append(
                f"For {name}, “supervised” directions are those on its list of seen pairs, and "
                "all others are “zero-shot”. If that list has no direction with English, every "
                "such direction counts as seen."
            )
        if unknown:
            named = listed(unknown) if sentences or len(unknown) == 1 else "the systems"
            sentences.append(
                f"Nothing says which directions {named} saw in training. “English-centric” "
                "directions have English on one side, and “non-English” ones do not."
            )
        return sentences

    def _rows(self, name: str, metrics: list[str]) -> pd.DataFrame:
        """Return a table's rows metric by metric, with ours before any published ones."""
        table = self.results[name]
        if self.with_published:
            table = pd.concat([table, published(name, metrics)], ignore_index=True)
        return pd.concat([select(table, metric=metric) for metric in metrics])

    def variation(self) -> Grid:
        """Tabulate the mean and coefficient of variation of each group of directions (Table 1)."""
        table = self._rows("variation", [*self.results.metrics, "off_target"])
        table = self._named(table[~table.group.str.startswith(COMPLETE)])
        if not self.results.directions_differ:
            return self._folded(table, ["metric", "system"], "group", ["mean", "cv"])
        ours = table[~table.system.str.endswith(MARK)]
        return self._folded(ours, ["metric", "system"], "group", ["mean", "cv", "n"])

    def complete_variation(self) -> Grid:
        """Tabulate Table 1 for the systems that have every direction, if others lack some."""
        table = self._rows("variation", [*self.results.metrics, "off_target"])
        is_complete = table.group.str.startswith(COMPLETE)
        table = table[is_complete | (table.system.str.endswith(MARK) & is_complete.any())]
        table = self._named(table.assign(group=table.group.str.removeprefix(COMPLETE)))
        return self._folded(table, ["metric", "system"], "group", ["mean", "cv", "n"])

    def seeds(self) -> Grid:
        """Tabulate each training seed's mean scores, and their standard deviation."""
        table = self._named(self.results.seed_means)
        table = table.assign(seed="seed " + table.seed.astype(str))
        keys = ["metric", "group", "system"]
        spread = table.groupby(keys, sort=False)["mean"].std().reset_index().assign(seed="sd")
        table = pd.concat([table, spread])
        table = pd.concat(
            select(table, metric=name) for name in [*self.results.metrics, "off_target"]
        )
        return self._folded(table, keys, "seed", ["mean"])

    def leads(self) -> Grid:
        """Tabulate each system's paired lead over the two controls."""
        table = self.results["variation"].dropna(subset=LEADS, how="all")
        table = table[table.group.isin(["en_to_x", "x_to_en", "zero_shot"])]
        return self._folded(self._named(table), ["metric", "system"], "group", LEADS)

    def extremes(self) -> Grid:
        """Tabulate each system's weakest and strongest direction, in its first metric."""
        rows = []
        for system, metric in self.results.main_metrics.items():
            row = [Cell(system), Cell(label(metric))]
            for found in self.results.extremes(system, metric):
                direction = f"{language_name(found.src)} → {language_name(found.tgt)}"
                row += [Cell(direction), score_cell(self.results, found, "score")]
            rows.append(row)
        columns = [
            ("system", False),
            ("metric", False),
            *[("direction", False), ("score", True)] * 2,
        ]
        return Grid([("", 2), ("weakest", 2), ("strongest", 2)], columns, rows)

    def shortfalls(self, metric: str) -> Grid:
        """Tabulate the languages that fall furthest short of what their data size predicts."""
        systems = self.results.systems(metric)
        table = pd.concat(shortfalls(self.results, system, metric) for system in systems)
        table = self._with_digits(table.assign(language=table.language.map(language_name)))
        shown = ["system", "language", "group", "score", "expected", "difference"]
        return _numbers_in(plain(table[shown]), range(3, 6))

    def reasons(self, name: str, **wanted: str) -> list[str]:
        """Explain why values or verdicts are missing from a table, naming the rows for each."""
        table, sentences = self.results.rows(name, **wanted), []
        keys = ("feature",) if "verdict" in table else ("group", "tier", "feature", "features")
        key = next(key for key in keys if key in table)
        if "verdict" in table:  # nobody needs a verdict on a control
            table = table[~table.system.isin(CONTROLS) | table.pearson_low.isna()]
        if name == "english_correlations":
            table = table.assign(system=table.system + ", " + table.group.map(label))
        for reason, blank in table.groupby("reason", sort=False):
            where = [
                system
                if len(rows) == len(select(table, system=system))
                else f"{system} ({'; '.join(map(label, rows[key].unique()))})"
                for system, rows in blank.groupby("system", sort=False)
            ]
            subject = "No verdict for" if "verdict" in table else "For"
            sentences.append(f"{subject} {listed(where)}: {reason}.")
        return sentences

    def confounds(self, metric: str) -> list[str]:
        """Return a caution for each correlation that a control system shows too."""
        table = self.results.rows("correlations", metric=metric).dropna(subset="also_in")
        cautions = []
        for row in table.itertuples():
            for name in row.also_in.split(" and "):
                cautions.append(
                    f"Caution for {row.system}: the scores of {name} also correlate with "
                    f"{control_r(row, name)}."
                )
            if note := shown_claim(self.results, row):
                cautions.append(note)
        return cautions

    def claims_model(self, paper: str) -> str:
        """Name the system on which a paper's claims were tested, if that is a single one."""
        table = self.results.rows("claims", paper=paper).reindex(columns=COLUMNS)
        return ", ".join(table.model.dropna().unique())

    def seen(self, system: str) -> Grid:
        """Tabulate scores by what `system` saw in training (Table 2; means of Figures 9 to 11)."""
        table = self._rows("seen", self.results.metrics)
        ours = table.according_to == system
        table = table[ours | (table.according_to.isna() & table.group.isin(table[ours].group))]
        by_pairs = "english_centric" in set(table.group)
        values = ["mean", "cv", "n"] if by_pairs else ["mean"]
        return self._folded(self._named(table), ["metric", "system"], "group", values)

    def tiers(self, system: str, metric: str) -> Grid:
        """Tabulate the mean score from each resource tier into each other (Table 3)."""
        table = self.results.rows("tiers", system=system, metric=metric)
        order = {tier: place for place, tier in enumerate(["english", *TIERS, ANY])}
        table = table.sort_values(["tgt_tier", "src_tier"], key=lambda tiers: tiers.map(order))
        grid = self._folded(
            table.rename(columns={"src_tier": "from"}), ["from"], "tgt_tier", ["mean"]
        )
        rows = sorted(grid.rows, key=lambda row: row[0].text != "English")
        return Grid([("", 1), ("into", len(grid.columns) - 1)], grid.columns, rows)

    def correlations(self, metric: str, statistic: str) -> Grid:
        """Tabulate each feature's correlation with the zero-shot scores (Table 4)."""
        table = self._rows("correlations", [metric])
        table["system"] = table.system.replace({name: f"{name} (own r)" for name in CONTROLS})
        return folded(table, ["system"], "feature", [statistic])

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
        shown = self._with_digits(table)[["system", "side", "tier", *values, "also_in"]]
        return _numbers_in(plain(shown), range(3, 7))

    def off_target(self, metric: str) -> Grid:
        """Tabulate the correlations of zero-shot scores with the off-target rate (Table 13)."""
        values = ["pearson", "spearman", "min", "max", "n"]
        return self._folded(self._rows("off_target", [metric]), ["system"], "group", values)

    def english_correlations(self, metric: str) -> Grid:
        table = self.results.rows("english_correlations", metric=metric)
        return folded(table, ["system", "group"], "feature", ["pearson"])

    def omitted(self) -> Grid:
        """Tabulate what the analysis left out, with the systems and metrics that it concerns."""
        groups = self.results["omitted"].fillna("").groupby(["factor", "reason"], sort=False)
        lists = groups.agg(lambda names: ", ".join(names.unique()))
        return plain(lists.reset_index())


def _numbers_in(grid: Grid, places: range) -> Grid:
    """Mark columns as numeric, whose figures `plain` took for text as they were formatted."""
    columns = [(title, place in places) for place, (title, _) in enumerate(grid.columns)]
    return replace(grid, columns=columns)


def _with_intervals(names: list[str]) -> list[str]:
    return [*names, *intervals.columns(*names)]


@dataclass(frozen=True)
class RemedyTables:
    """The tables on the remedies for poor zero-shot translation."""

    results: Results

    @property
    def group(self) -> str:
        return remedy_group(self.results, self.results["remedies"].baseline.iloc[0])

    def effects(self, metric: str) -> Grid:
        """Tabulate each remedy's effects, with the verdict that `significance` has on its gain."""
        table = shown_effects(self.results, metric)
        changes = _with_intervals(["gain", "gap_closed", "supervised_change"])
        table.loc[table.system == table.baseline, changes] = np.nan
        p_values, verdicts, extra_data = [], [], []
        for row in table.itertuples():
            test = self.results.zero_shot_test(row.system, row.baseline, metric)
            p_values.append(test.p_adjusted if test else np.nan)
            verdicts.append(self._verdict(test) if test else None)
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
        return self._named(table[[*shown, "passes", "extra_data"]].dropna(axis=1, how="all"))

    def _verdict(self, test: Any) -> Cell:
        reason = why_no_verdict(self.results, test) if test.verdict == UNCLEAR else ""
        return Cell(test.verdict, note=reason, cites=cite("significance", test))

    def _named(self, table: pd.DataFrame) -> Grid:
        """Format a table, and say zero-shot and supervised only where that is known to hold."""
        if self.group != "zero-shot":
            table = table.rename(
                columns=lambda name: name.replace("zero_shot", self.group).replace(
                    "supervised", "English-centric"
                )
            )
        return plain(table)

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
        return self._named(table[[*seed, "system", "setting", "zero_shot", "supervised", "chosen"]])
