"""The sentences that open a report, each computed from its tables."""

from collections.abc import Iterator

from pivotlab.core.claims import CONTRADICTED, NOT_RUN, SHOWN, UNCLEAR
from pivotlab.report.classification import choice_findings
from pivotlab.report.classification import findings as classification_findings
from pivotlab.report.facts import RunFacts
from pivotlab.report.results import Results
from pivotlab.report.translation import findings as translation_findings
from pivotlab.report.translation import remedy_findings
from pivotlab.report.wording import INTERVAL, listed

_SEEDS = "training seeds"


def findings(results: Results, facts: RunFacts) -> list[str]:
    """Return the findings. One that quotes an interval says which randomness it does not cover."""
    translation: list[str] = []
    if results.is_matrix:
        translation += translation_findings.systems(results)
    if "remedies" in results:
        translation += remedy_findings.remedies(results)

    strategies: list[str] = []
    if "ranking" in results:
        strategies += choice_findings.choice(results, facts)
    elif "methods" in results:
        strategies += classification_findings.tasks(results)
    gaps: list[str] = []
    if facts.command == "diagnose":
        gaps += classification_findings.diagnosis(results)
    elif "gap" in results:
        gaps += classification_findings.gaps(results)

    left_out = "test lines and training seeds" if facts.command == "explain" else _SEEDS
    return [
        *_claims(results),
        *_qualified(translation, left_out),
        *_qualified(strategies, _SEEDS if _one_seed(results, "accuracy") else ""),
        *_qualified(gaps, _SEEDS if _one_seed(results, "gap_accuracy") else ""),
        *cautions(results),
    ]


def cautions(results: Results) -> list[str]:
    """Return the findings that say why some of the figures may mislead."""
    return [*translation_findings.cautions(results), *classification_findings.cautions(results)]


def _one_seed(results: Results, table: str) -> bool:
    return table in results and results[table].seed.nunique() == 1


def _qualified(sentences: list[str], left_out: str) -> Iterator[str]:
    for text in sentences:
        yield f"{text} Intervals leave out {left_out}." if left_out and INTERVAL in text else text


def _claims(results: Results) -> Iterator[str]:
    if "claims" in results:
        counts = results["claims"].verdict.value_counts()
        phrases = {SHOWN: "shows {}", CONTRADICTED: "contradicts {}", UNCLEAR: "cannot tell on {}"}
        phrases[NOT_RUN] = "does not test {}"
        parts = [text.format(counts[key]) for key, text in phrases.items() if key in counts]
        yield f"Of the papers' {counts.sum()} main claims, this run {listed(parts)}."
