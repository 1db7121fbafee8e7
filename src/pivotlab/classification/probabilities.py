"""A classifier's probabilities, averaged and calibrated in the same way in scoring and serving."""

from collections.abc import Mapping, Sequence
from statistics import fmean

# Stored probabilities have six decimals, so calibration cannot tell smaller ones apart.
FLOOR = 1e-6


def likeliest(probabilities: Mapping[str, float]) -> str:
    return max(probabilities, key=probabilities.__getitem__)


def mean(votes: Sequence[Mapping[str, float]]) -> dict[str, float]:
    if len(votes) == 1:
        return dict(votes[0])
    return {label: fmean([vote[label] for vote in votes]) for label in votes[0]}


def tempered(probabilities: Mapping[str, float], temperature: float) -> dict[str, float]:
    """Divide the log-probabilities by `temperature`, which never changes the likeliest label."""
    weights = {label: max(p, FLOOR) ** (1 / temperature) for label, p in probabilities.items()}
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}
