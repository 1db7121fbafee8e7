"""A paper's claims, our evidence on each, and the rule that turns evidence into a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pivotlab.core.intervals import Estimate
from pivotlab.core.verdicts import LEVEL, holm

SHOWN, CONTRADICTED, UNCLEAR, NOT_RUN = "shown", "contradicted", "cannot tell", "not run"
# Each translation system was trained once, so a test between two says nothing about the seed.
TWO_RUNS = "on these test lines, for these two runs"
COLUMNS = [
    "paper",
    "claim",
    "published",
    "ours",
    "ours_low",
    "ours_high",
    "verdict",
    "p_adjusted",
    "measure",
    "note",
]


@dataclass(frozen=True)
class Evidence:
    estimate: Estimate | None  # None if the systems or methods that the claim needs were not run
    note: str = ""
    confounded: bool = False  # a control's effect, or the luck of one seed, could explain it


@dataclass(frozen=True)
class Claim:
    statement: str
    measure: str  # describes the quantity that `published` and our estimate both measure
    published: float  # NaN if the paper prints no value that can be quoted
    evidence: Evidence
    margin: float | None = None  # if set, the claim is |value| < margin; otherwise it is value > 0

    def test(self) -> tuple[bool, float]:
        """Return whether our estimate agrees with the claim, and its p-value at the boundary."""
        if not (estimate := self.evidence.estimate):
            return False, math.nan
        if self.margin is None:
            return estimate.value > 0, estimate.p()
        nearest = math.copysign(self.margin, estimate.value)
        return abs(estimate.value) < self.margin, estimate.p(nearest)


def verdicts(paper: str, claims: Sequence[Claim]) -> pd.DataFrame:
    """Return a verdict on each of one paper's claims, with Holm's correction across them."""
    rows, tests = [], [claim.test() for claim in claims]
    for claim, (agrees, _), p in zip(claims, tests, holm([p for _, p in tests]), strict=True):
        evidence, verdict = claim.evidence, UNCLEAR
        if not evidence.estimate:
            verdict = NOT_RUN
        elif p < LEVEL and not evidence.confounded:
            verdict = SHOWN if agrees else CONTRADICTED
        rows.append(
            {"paper": paper, "claim": claim.statement, "published": claim.published}
            | (evidence.estimate or Estimate(math.nan)).columns("ours")
            | {"verdict": verdict, "p_adjusted": p, "measure": claim.measure}
            | {"note": evidence.note or None}
        )
    return pd.DataFrame(rows, columns=COLUMNS)
