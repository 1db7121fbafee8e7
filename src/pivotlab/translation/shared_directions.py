"""Choose the directions over which translation systems may be averaged side by side.

Directions differ in difficulty, so a system that skips the hard ones would have the best mean.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pivotlab.core.controls import CONTROLS


def on_shared_directions(table: pd.DataFrame, within: Sequence[str] = ()) -> pd.DataFrame:
    """Keep the rows of the directions that all systems have, so that their means are comparable.

    `table` has the columns system, src and tgt. Each combination of the columns `within`, such as
    a metric and a group of directions, is treated apart, among the systems that have rows in it.
    A control never narrows the choice, and is dropped if it lacks a shared direction.
    """
    rows = table[[*within, "system", "src", "tgt"]].reset_index(drop=True)
    kept = np.zeros(len(rows), bool)
    parts = [part for _, part in rows.groupby(list(within), sort=False)] if within else [rows]
    for part in parts:
        kept[part.index] = _is_shared(part)
    return table[kept]


def directions_differ(table: pd.DataFrame) -> bool:
    """Say whether some system, other than a control, lacks a direction that another has."""
    real = table[~table.system.isin(CONTROLS)]
    return not all(_is_shared(real))


def _is_shared(rows: pd.DataFrame) -> list[bool]:
    """Say for each row whether it belongs in a mean that is set beside the other systems' means."""
    keys = list(zip(rows.system.tolist(), rows.src.tolist(), rows.tgt.tolist(), strict=True))
    entered: dict[str, set[tuple[str, str]]] = {}
    for system, source, target in keys:
        entered.setdefault(system, set()).add((source, target))
    real = [directions for system, directions in entered.items() if system not in CONTROLS]
    shared = set.intersection(*(real or entered.values())) if entered else set()
    complete = {system for system, directions in entered.items() if shared <= directions}
    return [system in complete and (source, target) in shared for system, source, target in keys]
