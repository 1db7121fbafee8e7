"""Notice when systems' scores in one metric seem to be on different scales."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

_FACTOR = 5  # between one system's typical score and nearly the largest of another
_NEARLY_ALL = 95  # percent of a system's scores


def different_scales(metric: str, scores: Mapping[str, ArrayLike]) -> str | None:
    """Return a caution if two systems' scores differ by a large factor, or in their sign.

    That is how 0 to 1 beside 0 to 100 shows, or a penalty beside its negative. A zero is the same
    on all such scales, and is passed over.
    """
    values = {}
    for name, own in scores.items():
        array = np.asarray(own, float)
        array = array[~np.isnan(array) & (array != 0)]
        if len(array):
            values[name] = array
    if len(values) < 2:
        return None
    typical = {name: np.median(abs(own)) for name, own in values.items()}
    upper = {name: np.percentile(abs(own), _NEARLY_ALL) for name, own in values.items()}
    large, small = max(typical, key=typical.__getitem__), min(upper, key=upper.__getitem__)
    negative = [name for name, own in values.items() if own.max() < 0]
    positive = [name for name, own in values.items() if own.min() > 0]
    if typical[large] > _FACTOR * upper[small]:
        names = small, large
    elif negative and positive:
        names = negative[0], positive[0]
    else:
        return None
    one, other = (
        f"from {values[name].min():.3g} to {values[name].max():.3g} for {name}" for name in names
    )
    return (
        f"The scores in {metric} seem to be on different scales: they run {one}, and {other}. "
        "If so, no comparison in this metric holds."
    )
