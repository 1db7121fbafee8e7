"""Checks whether a control system also shows a real system's effect, which then proves little."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pivotlab.core.controls import CONTROLS
from pivotlab.core.intervals import PLAIN, Array, Estimate, Scale
from pivotlab.core.verdicts import LEVEL
from pivotlab.translation.analysis.resamples import Resamples

COLUMNS = [*CONTROLS, "also_in"]


def scored_controls(table: pd.DataFrame) -> Iterable[str]:
    """Name the controls that have a score in each of the table's directions."""
    return (name for name in CONTROLS if name in table and table[name].notna().all())


@dataclass(frozen=True)
class Effect:
    """A statistic computed on a system's scores, and again on each control system's scores."""

    estimate: Estimate
    controls: dict[str, Estimate]
    beyond: dict[str, Estimate]  # the system's statistic minus each control's, paired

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
        """List the controls whose effect is significant and has the same sign as the system's."""
        side = np.sign(self.estimate.value)
        return [
            name
            for name, effect in self.controls.items()
            if effect.value * side > 0 and effect.p() < LEVEL
        ]

    def exceeds(self, control: str) -> bool:
        """Say whether the system's effect is significantly larger than a control's."""
        beyond = self.beyond[control]
        return beyond.value * self.estimate.value > 0 and beyond.p() < LEVEL

    def columns(self) -> dict[str, object]:
        values = {name: estimate.value for name, estimate in self.controls.items()}
        return {**values, "also_in": " and ".join(self.also_in) or None}
