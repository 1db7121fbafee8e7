"""Collects a run's findings. Each words what the result tables hold, and tests nothing itself."""

from pivotlab.report.claims import claim_findings
from pivotlab.report.classification import choice_findings
from pivotlab.report.classification import findings as classification
from pivotlab.report.classification.untested_findings import untested
from pivotlab.report.facts import RunFacts
from pivotlab.report.reproduction import reproduced
from pivotlab.report.results import Results
from pivotlab.report.translation import findings as translation
from pivotlab.report.translation.comparison_findings import comparison
from pivotlab.report.translation.remedy_findings import remedies
from pivotlab.report.wording import INTERVAL, Finding

_HEADLINES = 5  # the most findings that open a page


def findings(results: Results, facts: RunFacts) -> list[Finding]:
    """Return all findings, most useful first. One that quotes an interval says what that omits."""
    systems, factors = [], []
    if facts.command == "score":
        systems += comparison(results)
    if "variation" in results:
        systems += translation.means(results, facts)
        systems += remedies(results)
        factors += translation.factors(results)
        factors += translation.shortfall(results)
        factors += translation.extremes(results, facts)
    left_out = ["test lines"] if facts.command == "explain" else []
    if results.seeds() == 1:
        left_out.append("training seeds")
    if left_out:
        _say_what_intervals_omit(systems + factors, " and ".join(left_out))

    methods = []
    if "ranking" in results:
        methods = choice_findings.choice(results, facts)
    elif facts.command == "compare":
        methods = untested(results, facts)
    elif "methods" in results:
        methods = classification.tasks(results)
    if results.seed_scope("accuracy"):
        _say_what_intervals_omit(methods, "training seeds")

    gaps = []
    if facts.command == "diagnose":
        gaps = classification.diagnosis(results)
    elif "gap" in results:
        gaps = classification.gaps(results)
    if results.seed_scope("gap_accuracy"):
        _say_what_intervals_omit(gaps, "training seeds")

    beside_papers = reproduced(results)
    if results.seed_scope("accuracy"):
        _say_what_intervals_omit(beside_papers, "training seeds")
    return beside_papers + systems + methods + gaps + claim_findings(results) + factors


def headlines(found: list[Finding]) -> list[Finding]:
    """Pick the findings whose statements open the page."""
    return [finding for finding in found if finding.leads][:_HEADLINES]


def cautions(results: Results) -> list[str]:
    """Return the sentences that say why some of the figures may mislead."""
    return [
        *translation.cautions(results),
        *translation.across_scripts(results),
        *classification.cautions(results),
    ]


def _say_what_intervals_omit(found: list[Finding], left_out: str) -> None:
    for finding in found:
        if INTERVAL in finding.text:
            finding.detail(f"Intervals leave out {left_out}.")
