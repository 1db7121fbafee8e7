"""Averaging and calibrating a classifier's probabilities, the same way in scoring and serving."""

from collections.abc import Mapping, Sequence
from statistics import fmean

FLOOR = (
    1e-6  # stored probabilities have six decimals, so calibration cannot tell smaller ones apart
)


def mean(votes: Sequence[Mapping[str, float]]) -> dict[str, float]:
    if len(votes) == 1:
        return dict(votes[0])
    return {label: fmean([vote[label] for vote in votes]) for label in votes[0]}


def tempered(chances: Mapping[str, float], temperature: float) -> dict[str, float]:
    """Divide the log-probabilities by `temperature`, which never changes the likeliest label."""
    weights = {label: max(x, FLOOR) ** (1 / temperature) for label, x in chances.items()}
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}
