"""A benchmark that asks whether a phrase is a date or an amount of money."""

import random

from pivotlab.classification.data.examples import Example
from pivotlab.translation.corpus.sources.phrases import draw_item, render


def read(split: str, language: str) -> list[Example]:
    rng, kinds = random.Random(split), ["date", "amount"] * 10
    texts = [render([draw_item(rng, kind)], language) for kind in kinds]
    return [Example(str(n), (text,), kinds[n]) for n, text in enumerate(texts)]
