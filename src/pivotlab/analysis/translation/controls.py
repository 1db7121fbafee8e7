"""Whether a control shows the same effect as a real system, which would then prove little."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pivotlab.analysis.intervals import LEVEL, PLAIN, Array, Estimate, Scale
from pivotlab.analysis.translation.resamples import Resamples
from pivotlab.core.controls import CONTROLS

COLUMNS = [*CONTROLS, "also_in"]


def scored_controls(table: pd.DataFrame) -> Iterable[str]:
    """Name the controls that have a score in each of the table's directions."""
    return (name for name in CONTROLS if name in table and table[name].notna().all())


@dataclass(frozen=True)
class Effect:
    """A statistic of a system's scores, and of each control's scores put in their place."""

    estimate: Estimate
    controls: dict[str, Estimate]
    beyond: dict[str, Estimate]  # the paired difference from each control

    @classmethod
    def measure(
        cls, resamples: Resamples, statistic: Callable[[Array], Array], scale: Scale = PLAIN
    ) -> "Effect":
        ours = statistic(resamples["score"])
        theirs = {name: statistic(resamples[name]) for name in scored_controls(resamples.table)}
        return cls(
            resamples.estimate(ours, scale),
            {name: resamples.estimate(values, scale) for name, values in theirs.items()},
            {name: resamples.estimate(ours - values) for name, values in theirs.items()},
        )

    @property
    def also_in(self) -> list[str]:
        """Name the controls whose own interval excludes zero, on the same side as the effect."""
        side = np.sign(self.estimate.value)
        return [x for x, y in self.controls.items() if y.value * side > 0 and y.p() < LEVEL]

    def columns(self) -> dict[str, object]:
        values = {name: estimate.value for name, estimate in self.controls.items()}
        return {**values, "also_in": " and ".join(self.also_in) or None}
