"""The two control systems, which are scored beside every real one."""

from collections.abc import Sequence

COPY = "copy"  # returns its source, which chrF++ rewards between related languages
UNRELATED = "unrelated"  # returns other target-language lines, which shows a metric's floor
CONTROLS = (COPY, UNRELATED)


def unrelated_lines(references: Sequence[str], place: float) -> list[str]:
    """Rotate the references by 25% to 75% of their number, as `place` goes from 0 to 1.

    The shift is large because neighbouring lines often come from the same article.
    """
    shift = max(1, int(len(references) * (0.25 + place / 2)))
    return [*references[shift:], *references[:shift]]
