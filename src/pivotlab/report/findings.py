"""The sentences that open a report, each computed from its tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from pivotlab.report import findings_classification, findings_remedies, findings_translation
from pivotlab.report.results import Results


def findings(results: Results, facts: Mapping[str, Any]) -> list[str]:
    def sentences() -> Iterator[str]:
        if "directions" in results:
            yield from findings_translation.systems(results)
        if "remedies" in results:
            yield from findings_remedies.remedies(results)
        if "ranking" in results:
            yield from findings_classification.choice(results, facts["kept"])
        elif "methods" in results:
            yield from findings_classification.tasks(results)
        if facts.get("command") == "diagnose":
            yield from findings_classification.diagnosis(results)
        elif "gap" in results:
            yield from findings_classification.gaps(results)
        yield from findings_classification.cautions(results)

    return list(sentences())
