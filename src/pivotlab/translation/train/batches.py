"""Training batches: directions are sampled with a temperature, and examples grouped by length."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import temperature_shares
from pivotlab.engines.model.architecture import EOS, PAD
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.training.loop import Batch
from pivotlab.translation.train.encoded import Side, encode_language, encode_table
from pivotlab.translation.train.names import Names
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.train.shuffling import permuted

EncodedPair = tuple[list[int], list[int]]  # the source and the target
_POOL = 256  # number of batches whose examples are sorted by length together


@dataclass(frozen=True)
class Direction:
    languages: tuple[str, str]
    vocabulary: Vocabulary
    source: Side
    target: Side
    lines: NDArray[np.intp]  # indices of the pairs that fit the model's maximum length

    def pair(self, line: int) -> EncodedPair:
        return self.source[line], self.target[line]

    def example(self, source: list[int], target: list[int]) -> EncodedPair:
        framed, prefix = self.vocabulary.frame(source, *self.languages)
        return framed, [*prefix, *target, EOS]


def read_directions(
    folder: Path, languages: Iterable[str], vocabulary: Vocabulary, positions: int
) -> tuple[list[Direction], int]:
    """Return each language's directions from and into English, and the count of overlong pairs."""
    directions, too_long = [], 0
    for language in languages:
        pairs = encode_language(folder, language, vocabulary, positions)
        english, other = pairs.sides
        too_long += pairs.too_long
        for lines in pairs.lines.values():
            directions += [
                Direction((ENGLISH, language), vocabulary, english, other, lines),
                Direction((language, ENGLISH), vocabulary, other, english, lines),
            ]
    return directions, too_long


def read_pairs(path: Path, vocabulary: Vocabulary, positions: int) -> tuple[list[Direction], int]:
    """Return the directions in a TSV file of extra pairs, and the count of overlong pairs."""
    pairs, directions = encode_table(path, vocabulary, positions), []
    for name, lines in pairs.lines.items():
        source, target = name.split(" ")
        directions.append(Direction((source, target), vocabulary, *pairs.sides, lines))
    return directions, pairs.too_long


def subword_counts(directions: Iterable[Direction]) -> dict[str, NDArray[np.int64]]:
    """Count each subword in each target language's text."""
    counts: dict[str, NDArray[np.int64]] = {}
    for direction in directions:
        target = direction.languages[1]
        counts[target] = counts.get(target, 0) + direction.target.counts
    return counts


class BatchSampler:
    """A sampler that computes the batches of any update from the update's number alone.

    Each direction's pairs are reshuffled every epoch and drawn at the rate that temperature
    sampling gives it. The `extra` directions get a fixed share, divided in proportion to size.
    """

    def __init__(
        self,
        directions: list[Direction],
        data_settings: DataSettings,
        vocabulary: Vocabulary,
        positions: int,
        extra: tuple[list[Direction], float] | None = None,
    ) -> None:
        self._names = Names(vocabulary, data_settings.names)
        sizes = dict(enumerate(len(direction.lines) for direction in directions))
        shares = list(temperature_shares(sizes, data_settings.temperature).values())
        if extra:
            added, share = extra
            total = sum(len(direction.lines) for direction in added)
            shares = [x * (1 - share) for x in shares] + [
                share * len(x.lines) / total for x in added
            ]
            directions = directions + added
        self._directions, self._settings, self._positions = directions, data_settings, positions
        pair_tokens = sum(
            shares[index] * (direction.target.mean_length(direction.lines) + 1)
            for index, direction in enumerate(directions)
        )
        self._updates = math.ceil(_POOL / data_settings.accumulate)  # updates per pool
        pairs = self._updates * data_settings.batch_tokens / pair_tokens
        self._pace = [share * pairs for share in shares]
        self._pool = lru_cache(1)(self._fill)

    def __call__(self, step: int) -> list[Batch]:
        number, place = divmod(step, self._updates)
        pool, passes = self._pool(number), self._settings.accumulate
        return [collate(pool[(place * passes + index) % len(pool)]) for index in range(passes)]

    def _drawn(self, index: int, draws: NDArray[np.intp]) -> Iterator[int]:
        """Yield the lines of a direction's consecutive draws, which may span several epochs."""
        lines = self._directions[index].lines
        epochs, places = np.divmod(draws, len(lines))
        for epoch in np.unique(epochs).tolist():
            seed = self._settings.seed, index, epoch
            yield from lines[permuted(places[epochs == epoch], len(lines), seed)].tolist()

    def _fill(self, number: int) -> list[list[EncodedPair]]:
        rng = np.random.default_rng([self._settings.seed, len(self._directions), number])
        examples: list[EncodedPair] = []
        for index, (direction, pace) in enumerate(zip(self._directions, self._pace, strict=True)):
            draws = np.arange(math.ceil(number * pace), math.ceil((number + 1) * pace))
            pairs = map(direction.pair, self._drawn(index, draws))
            examples += itertools.starmap(direction.example, self._augment(pairs, rng))
        batches = split_evenly(examples, self._updates * self._settings.accumulate)
        return [batches[index] for index in rng.permutation(len(batches))]

    def _augment(self, pairs: Iterator[EncodedPair], rng: np.random.Generator) -> list[EncodedPair]:
        """Insert made-up names and concatenate pairs up to a random length, if enabled."""
        joined: list[EncodedPair] = []
        room = -1
        for pair in pairs:
            named = self._names.insert(*pair, rng)
            source, target = named if max(map(len, named)) + 2 <= self._positions else pair
            length = max(len(source), len(target))
            if length > room:
                joined.append(([], []))
                room = int(rng.integers(self._settings.join + 1)) if self._settings.join else -1
            joined[-1][0].extend(source)
            joined[-1][1].extend(target)
            room -= length
        return joined


def split_evenly(examples: list[EncodedPair], count: int) -> list[list[EncodedPair]]:
    """Split into at most `count` batches of about equal tokens, grouped by both sides' lengths."""
    bands = _cut(sorted(examples, key=lambda example: len(example[1])), math.isqrt(count))
    for number, band in enumerate(bands):  # alternate the order, so lengths do not jump
        band.sort(key=lambda example: len(example[0]), reverse=number % 2 == 1)
    return _cut(list(itertools.chain.from_iterable(bands)), count)


def _cut(examples: list[EncodedPair], count: int) -> list[list[EncodedPair]]:
    cost = np.cumsum([len(source) + len(target) for source, target in examples])
    cuts = [0, *np.searchsorted(cost, np.linspace(0, cost[-1], count + 1)[1:-1]), len(examples)]
    return [examples[start:end] for start, end in itertools.pairwise(cuts) if start < end]


def in_batches(examples: list[EncodedPair], tokens: int) -> list[Batch]:
    """Batch every example once, for validation, with about `tokens` target tokens per batch."""
    count = sum(len(target) for _, target in examples) // tokens + 1
    return [collate(batch) for batch in split_evenly(examples, count)]


def collate(examples: list[EncodedPair]) -> Batch:
    tensors = {}
    for name, rows in zip(("source", "target"), zip(*examples, strict=True), strict=True):
        padded = np.full((len(rows), max(map(len, rows))), PAD)
        for index, row in enumerate(rows):
            padded[index, : len(row)] = row
        tensors[name] = torch.from_numpy(padded)
    return Batch(tensors, size=sum(len(target) for _, target in examples))


def watched_examples(
    valid: list[Direction], tiers: Mapping[str, str], multiparallel: Sequence[str], count: int
) -> dict[str, list[EncodedPair]]:
    """Sample up to `count` validation examples for each supervised and zero-shot loss curve.

    Curves are by resource tier: the non-English language's if supervised, else the target's.
    Zero-shot pairs come from the `multiparallel` languages, whose validation files are aligned.
    """
    groups: dict[str, list[Direction]] = {}
    for direction in valid:
        (language,) = set(direction.languages) - {ENGLISH}
        groups.setdefault(f"supervised_{tiers[language]}", []).append(direction)
    aligned = [x for x in valid if x.languages[1] in multiparallel]
    for one, other in permutations(aligned, 2):
        source, target = one.languages[1], other.languages[1]
        lines = np.intersect1d(one.lines, other.lines)
        direction = Direction((source, target), one.vocabulary, one.target, other.target, lines)
        groups.setdefault(f"zero_shot_{tiers[target]}", []).append(direction)

    rng, chosen = np.random.default_rng(0), {}
    for name, directions in groups.items():
        pairs = [(direction, line) for direction in directions for line in direction.lines]
        drawn = (pairs[index] for index in rng.permutation(len(pairs))[:count])
        chosen[name] = [direction.example(*direction.pair(line)) for direction, line in drawn]
    return {name: examples for name, examples in chosen.items() if examples}
