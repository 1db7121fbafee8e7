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
    "reason",
    "raw",
    "raw_low",
    "raw_high",
    "model",
    "feature",
]


@dataclass(frozen=True)
class Evidence:
    estimate: Estimate | None  # None if the systems or methods that the claim needs were not run
    note: str = ""
    confounded: bool = False  # a control's effect, or the luck of one seed, could explain it
    scope: str = ""  # words that limit a verdict, if the training seed was not varied
    raw: Estimate | None = None  # on raw scores, if `estimate` is on the lead over a control


@dataclass(frozen=True)
class Claim:
    statement: str
    measure: str  # describes the quantity that `published` and our estimate both measure
    published: float  # NaN if the paper prints no value that can be quoted
    evidence: Evidence
    margin: float | None = None  # if set, the claim is |value| < margin; otherwise it is value > 0
    feature: str = ""  # the one whose effect it states, as `correlations.csv` names it

    def test(self) -> tuple[bool, float]:
        """Return whether our estimate agrees with the claim, and its p-value at the boundary."""
        estimate = self.evidence.estimate
        if estimate is None:
            return False, math.nan
        if self.margin is None:
            return estimate.value > 0, estimate.p()
        nearest = math.copysign(self.margin, estimate.value)
        return abs(estimate.value) < self.margin, estimate.p(nearest)


def why_not_significant(
    estimate: Estimate, p_values: Sequence[float], margin: float | None = None
) -> str:
    """Say why a test gives no verdict. It was corrected with the others in `p_values`."""
    low, high = estimate.interval
    if math.isnan(low):
        return "the figure has no interval, and so no test"
    if margin is None and low <= 0 <= high:
        return "the interval includes zero"
    if margin is not None and (low <= margin <= high or low <= -margin <= high):
        return f"the interval lies partly within ±{margin:g} and partly outside"
    if estimate.exact_p >= LEVEL:
        return "too few examples differ for an exact test"
    tests = sum(not math.isnan(p) for p in p_values)
    return f"the p-value is too high once it is corrected for {tests} tests"


def verdicts(paper: str, claims: Sequence[Claim], model: str | None = None) -> pd.DataFrame:
    """Return a verdict on each of one paper's claims, with Holm's correction across them.

    `model` names the system on which they were tested, if that is a single one.
    """
    tests = [claim.test() for claim in claims]
    p_values = [p for _, p in tests]
    rows = []
    for claim, (agrees, _), p_adjusted in zip(claims, tests, holm(p_values), strict=True):
        evidence = claim.evidence
        verdict, scope, reason = UNCLEAR, "", ""
        if evidence.estimate is None:
            verdict = NOT_RUN
        elif not p_adjusted < LEVEL:
            reason = why_not_significant(evidence.estimate, p_values, claim.margin)
        elif evidence.confounded:
            reason = "the test passes, but the figure may have another cause"
        else:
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
                "reason": reason or None,
                **(evidence.raw or Estimate(math.nan)).columns("raw"),
                "model": model,
                "feature": claim.feature or None,
            }
        )
    return pd.DataFrame(rows, columns=COLUMNS)
