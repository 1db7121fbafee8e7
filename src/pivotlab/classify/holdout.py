"""Setting part of a training set aside."""

import random
from collections.abc import Sequence

from pivotlab.classify.examples import Example
from pivotlab.core.sampling import evenly_spaced


def set_aside(examples: Sequence[Example], share: float, seed: int) -> set[str]:
    """Draw this share of the examples, evenly over the labels, and return their ids.

    Every label keeps at least one example. Translations have their original's id, so filtering
    by id sets them aside with it.
    """
    shuffled = random.Random(seed).sample(list(examples), len(examples))
    kept = {example.label: example.id for example in shuffled}
    spare = sorted((x for x in shuffled if x.id != kept[x.label]), key=lambda x: x.label)
    return {example.id for example in evenly_spaced(spare, round(share * len(examples)))}
