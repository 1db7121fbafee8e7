"""Choose the directions over which translation systems may be averaged side by side.

Directions differ in difficulty, so a system that skips the hard ones would have the best mean.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pivotlab.core.controls import CONTROLS
from pivotlab.core.intervals import Indices


def on_shared_directions(table: pd.DataFrame, within: Sequence[str] = ()) -> pd.DataFrame:
    """Keep the rows of the directions that all systems have, so that their means are comparable.

    `table` has the columns system, src and tgt. Each combination of the columns `within`, such as
    a metric and a group of directions, is treated apart, among the systems that have rows in it.
    A control never narrows the choice, and is dropped if it lacks a shared direction.
    """
    return table[_is_shared(table, within)]


def directions_differ(table: pd.DataFrame, within: Sequence[str] = ()) -> bool:
    """Say whether some system, other than a control, lacks a direction that another has."""
    parts = defaultdict[tuple[object, ...], dict[str, set[tuple[str, str]]]](dict)
    columns = [table[column].tolist() for column in ("system", "src", "tgt", *within)]
    for system, source, target, *part in zip(*columns, strict=True):
        if system not in CONTROLS:
            parts[tuple(part)].setdefault(system, set()).add((source, target))
    return any(len(set(map(frozenset, systems.values()))) > 1 for systems in parts.values())


def _is_shared(table: pd.DataFrame, within: Sequence[str]) -> NDArray[np.bool_]:
    """Say for each row whether it belongs in a mean that is set beside the other systems' means."""
    if table.system.nunique() < 2:
        return np.ones(len(table), bool)

    def numbered(*columns: str) -> Indices:
        """Number the combinations of these columns, apart for each combination of `within`."""
        return np.asarray(table.groupby([*within, *columns], sort=False, dropna=False).ngroup())

    part = numbered() if within else np.zeros(len(table), np.intp)
    system, direction = numbered("system"), numbered("src", "tgt")
    is_real = ~table.system.isin(CONTROLS).to_numpy()
    decides = is_real | (_count(system, part, is_real) == 0)  # controls do if they are alone
    shared = _count(system, direction, decides) == _count(system, part, decides)
    has_all = _count(direction, system, shared) == _count(direction, part, shared)
    return np.asarray(shared & has_all)


def _count(values: Indices, groups: Indices, counted: NDArray[np.bool_]) -> Indices:
    """Return for each row how many distinct `values` the `counted` rows of its group have."""
    size = groups.max() + 1
    distinct = np.unique(values[counted] * size + groups[counted])
    return np.bincount(distinct % size, minlength=size)[groups]
