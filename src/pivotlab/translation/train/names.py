"""Inserting made-up names and numbers into both sides of a pair, to teach a model to copy them.

A large corpus teaches this by itself. In a small one, nearly everybody is called Tom or Mary.
"""

import re

import numpy as np

from pivotlab.engines.model.vocabulary import Vocabulary

Pieces = list[int]


class Names:
    def __init__(self, vocabulary: Vocabulary, chance: float) -> None:
        self._vocabulary, self._chance = vocabulary, chance
        pieces = vocabulary.symbols
        self._starts_word = [piece.startswith("▁") for piece in pieces]
        self._syllables = [x.lstrip("▁") for x in pieces if re.fullmatch("▁?[a-z]{1,4}", x)]

    def insert(
        self, source: Pieces, target: Pieces, rng: np.random.Generator
    ) -> tuple[Pieces, Pieces]:
        """With probability `chance`, insert a name at the same relative position on both sides."""
        if not self._chance or rng.random() >= self._chance:
            return source, target
        words = [self._word(rng) for _ in range(rng.integers(1, 3))]
        (name,) = self._vocabulary.encode([" ".join(words)])
        place = rng.random()
        return self._put(name, source, place), self._put(name, target, place)

    def _word(self, rng: np.random.Generator) -> str:
        if rng.random() < 0.25 or not self._syllables:
            return str(rng.integers(10 ** rng.integers(1, 5)))
        drawn = rng.integers(len(self._syllables), size=rng.integers(1, 4))
        return "".join(self._syllables[index] for index in drawn).capitalize()

    def _put(self, name: Pieces, sentence: Pieces, place: float) -> Pieces:
        starts = [index for index, piece in enumerate(sentence) if self._starts_word[piece]] or [0]
        cut = starts[int(place * len(starts))]
        return sentence[:cut] + name + sentence[cut:]
