"""Loads a run folder's result tables and training curves for the report."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.languages import ENGLISH, TIERS
from pivotlab.core.tables import read_table
from pivotlab.core.verdicts import ONE_SEED
from pivotlab.translation.analysis.features import family_and_script
from pivotlab.translation.analysis.remedies import remedy_names
from pivotlab.translation.analysis.training import Training, is_non_english
from pivotlab.translation.analysis.variation import (
    COMPLETE,
    by_seed,
    groups_differ,
    long_form,
    seed_means,
)
from pivotlab.translation.scoring.metrics.registry import OFF_TARGET, lower_is_better

SMALLEST_BAND = 1 / 50  # of a map's languages, for a family or a tier to have room for its name


class Results(Mapping[str, pd.DataFrame]):
    """A run's tables by name: `results["x"]` is `tables/x.csv`. Empty tables count as absent."""

    def __init__(self, folder: Path, tiers: Mapping[str, str]) -> None:
        tables = {path.stem: read_table(path) for path in (folder / "tables").glob("*.csv")}
        self._tables = {name: table for name, table in tables.items() if len(table)}
        self._tiers = tiers
        # Each trained model's losses by update, with a table for each seed.
        self.curves: dict[str, list[pd.DataFrame]] = {}
        found = folder.glob("curves/train/**/plots/metrics/")
        for metrics in sorted(found, key=lambda path: (len(path.parts), path)):
            files = sorted(metrics.glob("*.tsv"))
            losses = [pd.read_csv(path, sep="\t", index_col="step") for path in files]
            model = metrics.parents[1].name
            self.curves.setdefault(model, []).append(pd.concat(losses, axis="columns"))

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def rows(self, name: str, **wanted: object) -> pd.DataFrame:
        """Return the rows with the wanted values. An absent table has no rows and no columns."""
        return select(self[name], **wanted) if name in self else pd.DataFrame()

    @cached_property
    def metrics(self) -> list[str]:
        """List the quality metrics: first spBLEU, the paper's main one, then the steady chrF++."""
        found = [metric for metric in self["variation"].metric.unique() if metric != OFF_TARGET]
        return sorted(
            found, key=lambda metric: (metric != "spbleu", metric != "chrf", metric == "ter")
        )

    @property
    def error_metrics(self) -> list[str]:
        """List the quality metrics in which lower is better."""
        return list(filter(lower_is_better, self.metrics))

    @cached_property
    def remedies(self) -> list[str]:
        if "remedies" not in self:
            return []
        return remedy_names(self["remedies"].drop_duplicates("system"))

    @cached_property
    def training(self) -> Training:
        return Training.from_table(self.get("trained_directions"))

    def group_name(self, group: str, system: str | None = None) -> str:
        """Name `supervised` or `zero_shot` as holds for a system, or else for all of them."""
        if system is None or system in CONTROLS:
            return self.training.group_names(*self["variation"].system.unique())[group]
        return self.training.group_names(system)[group]

    @cached_property
    def with_remedies(self) -> pd.DataFrame:
        return self.training.mark(long_form(self["directions"], self.metrics))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Return the long-form scores without the remedies, for the paper's tables and figures."""
        return self.with_remedies[~self.with_remedies.system.isin(self.remedies)]

    @cached_property
    def is_matrix(self) -> bool:
        """Say whether there are several translation directions to set against each other."""
        return "directions" in self and len(self["directions"].groupby(["src", "tgt"])) > 1

    @cached_property
    def directions_differ(self) -> bool:
        """Say whether some system lacks a score that another has, which narrows their means."""
        return any(groups_differ(rows) for _, rows in self.with_remedies.groupby("metric"))

    def widest_means(self, system: str) -> pd.DataFrame:
        """Return a system's rows of `variation`, on every direction if it has them all.

        Use these only for a figure that is not set beside another system's.
        """
        table = self.rows("variation", system=system)
        table = table.assign(group=table.group.str.removeprefix(COMPLETE))
        return table.drop_duplicates(["metric", "group"], keep="last")

    def zero_shot_test(self, system: str, baseline: str, metric: str) -> Any:
        """Return the row of `significance` on just the directions without English, or None."""
        tests = self.rows("significance", system=system, baseline=baseline, metric=metric)
        if tests.empty:
            return None
        tests = tests[is_non_english(tests)]
        count = len(select(tests, directions=1))
        return next(select(tests, directions=count).itertuples(), None)

    @cached_property
    def seed_means(self) -> pd.DataFrame:
        """Return each training seed's mean scores, or no rows if the seed was not varied."""
        directions = self.rows("directions")
        if "seed" not in directions or directions.seed.nunique() < 2:
            return pd.DataFrame(columns=["system", "metric", "group", "seed", "mean"])
        return seed_means(self.training.mark(by_seed(directions, self.metrics)))

    def seeds(self, system: str | None = None) -> int:
        """Count a translation system's training seeds, or the most that any system has."""
        means = self.seed_means if system is None else select(self.seed_means, system=system)
        return max(1, means.seed.nunique())

    def seed_scope(self, name: str) -> str:
        """Return the words that limit a verdict on the accuracies in `name`, if they need any."""
        if name in self and self[name].seed.nunique() > 1:
            return ""
        return ONE_SEED

    def systems(self, metric: str) -> list[str]:
        return list(self.scores.system[self.scores.metric == metric].unique())

    @cached_property
    def main_metrics(self) -> dict[str, str]:
        """Map each system, other than controls and remedies, to the first metric that it has."""
        found: dict[str, str] = {}
        for metric in reversed(self.metrics):
            found |= dict.fromkeys(self.systems(metric), metric)
        systems = self["variation"].system.unique()
        return {name: found[name] for name in systems if name in found and name not in CONTROLS}

    def extremes(self, system: str, metric: str) -> tuple[Any, Any]:
        """Return the rows of a system's weakest and its strongest direction."""
        table = select(self.scores, system=system, metric=metric)
        low, high = table.loc[table.score.idxmin()], table.loc[table.score.idxmax()]
        return (high, low) if lower_is_better(metric) else (low, high)

    @cached_property
    def families(self) -> dict[str, str]:
        """Map each language to its family, or to "" if that is unknown or has no room on a map."""
        codes = dict.fromkeys([*self.scores.src.unique(), *self.scores.tgt.unique()])
        family = {code: family_and_script(code, "corrected")[0] for code in codes}
        sizes = Counter(family.values())
        fewest = SMALLEST_BAND * len(codes)
        return {code: name if sizes[name] >= fewest else "" for code, name in family.items()}

    @cached_property
    def languages_by_tier(self) -> dict[str, list[str]]:
        """Group the languages by tier, with English first and those without a tier under "".

        Within a tier they are in the order that `language_order` describes.
        """
        system, metric = self._ordered_by
        table = select(self.scores, system=system, metric=metric)
        sides = pd.concat(table.set_index(side).score for side in ("src", "tgt"))
        means = sides.groupby(level=0).mean().reindex(list(self.families))
        languages = pd.DataFrame(
            {"family": self.families, "loss": means if lower_is_better(metric) else -means}
        )
        family_losses = languages.groupby("family").loss.transform("mean")
        languages["family_loss"] = family_losses.where(languages.family != "")
        tier = {**self._tiers, ENGLISH: "english"}
        groups: dict[str, list[str]] = {name: [] for name in ("english", *TIERS, "")}
        for code in languages.sort_values(["family_loss", "family", "loss"]).index:
            groups[tier.get(code, "")].append(code)
        return {name: codes for name, codes in groups.items() if codes}

    @property
    def language_order(self) -> str:
        """Say in a sentence how the maps order their languages."""
        system, _ = self._ordered_by
        has_tiers = set(self.languages_by_tier) - {"english", ""}
        tiers = (
            "by tier, from the largest training sets to the smallest, then " if has_tiers else ""
        )
        first = "Languages are"
        if ENGLISH in self.families:
            first = "English comes first. The other languages are"
        return (
            f"{first} grouped {tiers}by family. Families, and the languages in each, run from the "
            f"strongest to the weakest, by the mean score of {system} from and into them."
        )

    @property
    def _ordered_by(self) -> tuple[str, str]:
        first = self.scores.iloc[0]
        return next(iter(self.main_metrics.items()), (first.system, first.metric))


def anchor(name: str, metric: str) -> str:
    """Return the id, on the page, of a table that is there for each metric."""
    return f"{name}-{quote(metric, safe='').replace('%', '_')}"


def first_row(table: pd.DataFrame) -> Any:
    return next(table.itertuples())


def select(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    for column, value in wanted.items():
        table = table[table[column] == value]
    return table
