"""The two control systems, which are scored beside every real one."""

from collections.abc import Sequence

COPY = "copy"  # returns its source, which chrF++ rewards between related languages
UNRELATED = "unrelated"  # returns other lines of the target language, which gives a metric's floor
CONTROLS = (COPY, UNRELATED)


def unrelated_lines(references: Sequence[str], place: float) -> list[str]:
    """Rotate the references by a quarter to three quarters, as `place` goes from 0 to 1.

    Each line so gets one from far away, since neighbours often share an article.
    """
    shift = max(1, int(len(references) * (0.25 + place / 2)))
    return [*references[shift:], *references[:shift]]
