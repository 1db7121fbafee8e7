"""The directions that each system was trained on, which decide whether a direction is zero-shot.

The result tables have two groups of directions, `supervised` and `zero_shot`. Where a system's
training is not known, they hold the directions with and without English, and are called so.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.languages import ANY, ENGLISH
from pivotlab.core.varieties import any_language

Direction = tuple[str, str]  # either side may be `ANY`

TRAINED = "trained"  # the column that `Training.mark` adds
ENGLISH_CENTRIC = frozenset({(ENGLISH, ANY), (ANY, ENGLISH)})


@dataclass(frozen=True)
class Training:
    directions: Mapping[str, frozenset[Direction]]  # by system, for those whose training is known

    @classmethod
    def of(
        cls, english_centric: Iterable[str], seen_pairs: Mapping[str, Collection[Direction]]
    ) -> Self:
        """Combine what is known. A list without any English direction adds to all of those."""
        directions = dict.fromkeys(english_centric, ENGLISH_CENTRIC)
        for system, pairs in seen_pairs.items():
            directions[system] = frozenset(pairs)
            if not any(ENGLISH in pair for pair in pairs):
                directions[system] |= ENGLISH_CENTRIC
        return cls(directions)

    @classmethod
    def from_table(cls, table: pd.DataFrame | None) -> Self:
        """Read `trained_directions`. A run without that table knows no system's training."""
        directions = {}
        if table is not None:
            for system, rows in table.groupby("system", sort=False):
                directions[str(system)] = frozenset(zip(rows.src, rows.tgt, strict=True))
        return cls(directions)

    def table(self) -> pd.DataFrame:
        rows = [(name, *pair) for name, pairs in self.directions.items() for pair in sorted(pairs)]
        return pd.DataFrame(rows, columns=["system", "src", "tgt"])

    def is_english_centric(self, system: str) -> bool:
        return self.directions.get(system) == ENGLISH_CENTRIC

    def has_own_list(self, system: str) -> bool:
        """Say whether a system's supervised directions are other than those with English."""
        return system in self.directions and not self.is_english_centric(system)

    def mark(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Add the column `trained`. The controls follow the first system, to stay beside it."""
        trained = ~is_non_english(scores)
        real = [name for name in scores.system.unique() if name not in CONTROLS]
        for system in filter(self.has_own_list, real):
            rows = scores.system.isin([system, *CONTROLS] if system == real[0] else [system])
            trained[rows] = is_listed(scores[rows], self.directions[system]).to_numpy()
        return scores.assign(**{TRAINED: trained})

    def group_names(self, *systems: str) -> dict[str, str]:
        """Return names for the groups `supervised` and `zero_shot` that hold for all `systems`."""
        real = [name for name in systems if name not in CONTROLS]
        if real and all(name in self.directions for name in real):
            return {"supervised": "supervised", "zero_shot": "zero-shot"}
        if any(map(self.has_own_list, real)):
            return {
                "supervised": "supervised or English-centric",
                "zero_shot": "zero-shot or non-English",
            }
        return {"supervised": "English-centric", "zero_shot": "non-English"}


def is_non_english(table: pd.DataFrame) -> pd.Series:
    return (table.src != ENGLISH) & (table.tgt != ENGLISH)


def is_listed(table: pd.DataFrame, directions: Collection[Direction]) -> pd.Series:
    """Say which rows' directions are listed. A language stands for all its regions."""
    language = {name: any_language(name) for name in {*table.src.unique(), *table.tgt.unique()}}
    listed, found = frozenset(directions), []
    for src, tgt in zip(table.src.tolist(), table.tgt.tolist(), strict=True):
        source, target = language[src], language[tgt]
        spellings = (source, target), (source, ANY), (ANY, target), (ANY, ANY)
        found.append(not listed.isdisjoint(spellings))
    return pd.Series(found, table.index, dtype=bool)
