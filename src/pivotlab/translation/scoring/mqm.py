"""Turn MQM annotations, with a row for each error, into a penalty for each line.

The layout and the weights are those of Freitag et al. (2021).
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from pivotlab.engines.model.conventions import match_key
from pivotlab.runtime.console import log
from pivotlab.userfiles.tables import Row

COLUMNS = ("system", "seg_id", "rater", "target", "category", "severity")
WEIGHTS = "major:5|minor:1|minor punctuation:0.1|non-translation:25"
_SEVERITIES = {"major": 5.0, "minor": 1.0, "neutral": 0.0, "no-error": 0.0}
_ERROR_MARK = re.compile("</?v>")
_MATCHING = 0.9  # the share of a system's annotated texts that must be in its output

Segments = Mapping[int, Sequence[Row]]  # one system's rows, by `seg_id`


def penalty(rows: Sequence[Row]) -> float:
    """Sum the weights of one segment's errors for each rater, and average over the raters."""
    by_rater = defaultdict[str, float](float)
    for row in rows:
        by_rater[row["rater"]] += _weight(row)
    return fmean(by_rater.values())


def _weight(row: Row) -> float:
    severity, category = row["severity"].casefold(), row["category"].casefold()
    if severity not in _SEVERITIES:
        raise row.error(f"the severity {row['severity']!r} is none of {', '.join(_SEVERITIES)}")
    if category.startswith("non-translation"):
        return 25
    if (severity, category) == ("minor", "fluency/punctuation"):
        return 0.1
    return _SEVERITIES[severity]


def line_numbers(
    systems: Mapping[str, Segments], outputs: Mapping[str, Sequence[str]]
) -> dict[int, int]:
    """Map each `seg_id` to its line in the systems' outputs, going by the annotated texts.

    The outputs may hold the whole test set, or only the annotated segments in their order.
    """
    ids = sorted({seg_id for segments in systems.values() for seg_id in segments})
    numberings = [{seg_id: seg_id for seg_id in ids}]
    numberings.append({seg_id: line for line, seg_id in enumerate(ids, 1)})
    checked = [system for system in systems if system in outputs]
    attempts = [
        {system: _unmatched(systems[system], outputs[system], lines) for system in checked}
        for lines in numberings
    ]
    unmatched = min(attempts, key=lambda attempt: sum(map(len, attempt.values())))
    for system, rows in unmatched.items():
        if len(rows) > (1 - _MATCHING) * len(systems[system]):
            raise rows[0].error(
                f"this is one of {len(rows):,} annotated texts that the output of {system} does "
                "not have at that line. An output must hold either the whole test set, or just "
                "the annotated segments in the order of seg_id"
            )
        if rows:
            log.warning(
                "%s: %d annotated texts differ from the output of %s, the first at %s",
                rows[0].path,
                len(rows),
                system,
                rows[0].place,
            )
    return numberings[attempts.index(unmatched)]


def _unmatched(segments: Segments, output: Sequence[str], lines: Mapping[int, int]) -> list[Row]:
    """Return a row of each segment whose text is not the output's line."""
    unmatched = []
    for seg_id, (row, *_) in segments.items():
        text = _ERROR_MARK.sub("", row["target"])
        line = lines[seg_id]
        if not 1 <= line <= len(output) or match_key(text) != match_key(output[line - 1]):
            unmatched.append(row)
    return unmatched
