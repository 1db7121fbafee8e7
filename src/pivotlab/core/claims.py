"""A paper's claims, our evidence on each, and the rule that turns evidence into a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pivotlab.core.intervals import Estimate
from pivotlab.core.verdicts import LEVEL, UNCLEAR, holm

SHOWN, CONTRADICTED, NOT_RUN = "shown", "contradicted", "not run"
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
    "scope",
]


@dataclass(frozen=True)
class Evidence:
    estimate: Estimate | None  # None if the systems or methods that the claim needs were not run
    note: str = ""
    confounded: bool = False  # a control's effect, or the luck of one seed, could explain it
    scope: str = ""  # words that limit a verdict, if the training seed was not varied


@dataclass(frozen=True)
class Claim:
    statement: str
    measure: str  # describes the quantity that `published` and our estimate both measure
    published: float  # NaN if the paper prints no value that can be quoted
    evidence: Evidence
    margin: float | None = None  # if set, the claim is |value| < margin; otherwise it is value > 0

    def test(self) -> tuple[bool, float]:
        """Return whether our estimate agrees with the claim, and its p-value at the boundary."""
        estimate = self.evidence.estimate
        if estimate is None:
            return False, math.nan
        if self.margin is None:
            return estimate.value > 0, estimate.p()
        nearest = math.copysign(self.margin, estimate.value)
        return abs(estimate.value) < self.margin, estimate.p(nearest)


def verdicts(paper: str, claims: Sequence[Claim]) -> pd.DataFrame:
    """Return a verdict on each of one paper's claims, with Holm's correction across them."""
    tests = [claim.test() for claim in claims]
    adjusted = holm([p for _, p in tests])
    rows = []
    for claim, (agrees, _), p_adjusted in zip(claims, tests, adjusted, strict=True):
        evidence = claim.evidence
        verdict, scope = UNCLEAR, ""
        if evidence.estimate is None:
            verdict = NOT_RUN
        elif p_adjusted < LEVEL and not evidence.confounded:
            verdict = SHOWN if agrees else CONTRADICTED
            scope = evidence.scope
        estimate = evidence.estimate or Estimate(math.nan)
        rows.append(
            {
                "paper": paper,
                "claim": claim.statement,
                "published": claim.published,
                **estimate.columns("ours"),
                "verdict": verdict,
                "p_adjusted": p_adjusted,
                "measure": claim.measure,
                "note": evidence.note or None,
                "scope": scope or None,
            }
        )
    return pd.DataFrame(rows, columns=COLUMNS)
