"""95% intervals and p-values from the jackknife.

A statistic is computed on the whole sample, and then again with each unit left out in turn. The
units come from each source of randomness: languages and blocks of test lines, or test examples
and training seeds. The sources' variances add up. Student's t, with Satterthwaite's degrees of
freedom, allows for there being only a few languages, where the bootstrap's percentiles come out
too narrow.

Seeds are fewer still. If three of them happen to agree, Satterthwaite's rule trusts that too much,
and corrected tests reject up to five times too often. So the seeds keep their own degrees of
freedom, and their critical value is averaged with that of the other sources by variance, as
Cochran and Cox proposed.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from pivotlab.core.verdicts import LEVEL

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

NOISE = 1e-12  # values up to this size are treated as floating-point error around zero
SEEDS = "seeds"  # starts the name of each source of variance that consists of training seeds
_SMALLEST_P = 1e-30  # that is searched for, where seeds are one source among others


@dataclass(frozen=True)
class Scale:
    """A transformation that makes a statistic's errors roughly symmetric, and its inverse."""

    forward: Callable[[Array], Array] = np.asarray
    back: Callable[[Array], Array] = np.asarray


def _fisher(r: Array) -> Array:
    return np.arctanh(np.clip(r, NOISE - 1, 1 - NOISE))


PLAIN = Scale()
NON_NEGATIVE = Scale(back=lambda x: np.maximum(x, 0))
PERCENT = Scale(back=lambda x: np.clip(x, 0, 100))
RATE = Scale(  # a percentage that may be near 0 or 100
    lambda x: np.arcsin(np.sqrt(np.clip(x / 100, 0, 1))),
    lambda z: 100 * np.sin(np.clip(z, 0, np.pi / 2)) ** 2,
)
SPREAD = Scale(lambda x: np.log(np.where(x < 0, np.nan, np.maximum(x, NOISE))), np.exp)
CORRELATION = Scale(_fisher, np.tanh)
R2 = Scale(lambda x: _fisher(np.sqrt(np.maximum(x, 0))), lambda z: np.tanh(np.maximum(z, 0)) ** 2)
HELD_OUT_R2 = Scale(lambda x: -np.log(np.maximum(1 - x, NOISE)), lambda z: 1 - np.exp(-z))


@dataclass(frozen=True)
class Variance:
    size: float
    freedom: float  # degrees of freedom


def jackknife(left_out: Array, freedom: float | None = None) -> Variance:
    """Estimate a statistic's variance from its values with each unit left out in turn."""
    return Variance((len(left_out) - 1) * float(np.var(left_out)), freedom or len(left_out) - 1)


@dataclass(frozen=True)
class Estimate:
    """A statistic and its uncertainty. Without variances, it has no interval and no test."""

    value: float
    variances: Mapping[str, Variance] = field(default_factory=dict)  # per source, on `scale`
    scale: Scale = PLAIN
    exact_p: float = 0.0  # p-value of an exact test against zero; a lower bound for `p(0)`

    @classmethod
    def zero(cls) -> Self:
        """Return an exact zero with no variance, such as a classifier's difference from itself."""
        return cls(0.0, {"nothing": Variance(0, 1)})

    @property
    def _error(self) -> float:
        """Return the standard error."""
        if not self.variances:
            return math.nan
        total = sum(part.size for part in self.variances.values())
        return 0.0 if total <= NOISE**2 else math.sqrt(total)

    def _parts(self) -> list[Variance]:
        """Return the variance from seeds and that from all else, as far as there is any."""
        seeds = [part for name, part in self.variances.items() if name.startswith(SEEDS)]
        others = [part for name, part in self.variances.items() if not name.startswith(SEEDS)]
        parts = []
        for group in (seeds, others):
            total = sum(part.size for part in group)
            if total > NOISE**2:
                satterthwaite = 1 / sum((part.size / total) ** 2 / part.freedom for part in group)
                parts.append(Variance(total, satterthwaite))
        return parts

    @property
    def interval(self) -> tuple[float, float]:
        error, parts = self._error, self._parts()
        if math.isnan(error):
            return math.nan, math.nan
        if not parts:
            return self.value, self.value
        margin = error * _critical_value(parts, LEVEL) * np.array([-1, 1])
        with np.errstate(over="ignore"):
            low, high = self.scale.back(self.scale.forward(np.array(self.value)) + margin)
        return float(low), float(high)

    def p(self, null: float = 0.0) -> float:
        """Return the two-sided p-value of the hypothesis that the true value is `null`."""
        error = self._error
        if math.isnan(error + self.value):
            return math.nan
        distance = np.ptp(self.scale.forward(np.array([self.value, null])))
        t = 0 if distance <= NOISE else distance / (error or NOISE)
        return max(_p_value(self._parts(), t), self.exact_p if null == 0 else 0.0)

    def columns(self, name: str) -> dict[str, float]:
        """Return the value and the ends of its interval, as cells of a result table."""
        low, high = self.interval
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}


def _critical_value(parts: list[Variance], level: float) -> float:
    """Return the value of t that is just significant at a two-sided `level`."""
    weighted = sum(-part.size * stdtrit(part.freedom, level / 2) for part in parts)
    return float(weighted / sum(part.size for part in parts))


def _p_value(parts: list[Variance], t: float) -> float:
    """Return the level at which `t` is just significant."""
    if len(parts) < 2 or not t > 0:
        return 2 * float(stdtr(parts[0].freedom if parts else math.inf, -t))
    if t >= _critical_value(parts, _SMALLEST_P):
        return _SMALLEST_P
    from scipy.optimize import brentq

    def excess(log_level: float) -> float:
        return _critical_value(parts, math.exp(log_level)) - t

    return math.exp(brentq(excess, math.log(_SMALLEST_P), 0))


def columns(*names: str) -> list[str]:
    """Name the columns that hold the ends of the intervals of the columns `names`."""
    return [f"{name}_{end}" for name in names for end in ("low", "high")]
