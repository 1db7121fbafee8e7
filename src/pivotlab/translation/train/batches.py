"""Training batches: directions are sampled with a temperature, and examples grouped by length."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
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
from pivotlab.translation.train.settings import DataSettings

EncodedPair = tuple[list[int], list[int]]  # the source and the target
_POOL = 256  # number of batches whose examples are sorted by length together
_FEISTEL_ROUNDS = 8


@dataclass(frozen=True)
class Direction:
    """The encoded sentence pairs of one translation direction."""

    languages: tuple[str, str]
    vocabulary: Vocabulary
    source: Side
    target: Side
    lines: NDArray[np.intp]  # indices of the pairs that fit the model's maximum length

    def pair(self, line: int) -> EncodedPair:
        return self.source[line], self.target[line]

    def example(self, source: list[int], target: list[int]) -> EncodedPair:
        """Add the language tags and end-of-sentence marks to a pair."""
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
    pairs = encode_table(path, vocabulary, positions)
    directions = []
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


class NameInserter:
    """Inserts made-up names and numbers into both sides of a pair, to teach a model to copy them.

    A large corpus teaches this by itself. In a small one, nearly everybody is called Tom or Mary.
    """

    def __init__(self, vocabulary: Vocabulary, chance: float) -> None:
        self._vocabulary = vocabulary
        self._chance = chance
        pieces = vocabulary.symbols
        self._starts_word = [piece.startswith("▁") for piece in pieces]
        self._syllables = [
            piece.lstrip("▁") for piece in pieces if re.fullmatch("▁?[a-z]{1,4}", piece)
        ]

    def insert(self, source: list[int], target: list[int], rng: np.random.Generator) -> EncodedPair:
        """With probability `chance`, insert a name at the same relative position on both sides."""
        if not self._chance or rng.random() >= self._chance:
            return source, target
        words = [self._word(rng) for _ in range(rng.integers(1, 3))]
        (name,) = self._vocabulary.encode([" ".join(words)])
        position = rng.random()
        return self._put(name, source, position), self._put(name, target, position)

    def _word(self, rng: np.random.Generator) -> str:
        if rng.random() < 0.25 or not self._syllables:
            return str(rng.integers(10 ** rng.integers(1, 5)))
        drawn = rng.integers(len(self._syllables), size=rng.integers(1, 4))
        return "".join(self._syllables[index] for index in drawn).capitalize()

    def _put(self, name: list[int], sentence: list[int], position: float) -> list[int]:
        starts = [index for index, piece in enumerate(sentence) if self._starts_word[piece]] or [0]
        cut = starts[int(position * len(starts))]
        return sentence[:cut] + name + sentence[cut:]


def permuted(positions: NDArray[np.intp], size: int, seed: Sequence[int]) -> NDArray[np.intp]:
    """Return the entries at `positions` of a seeded permutation of `range(size)`.

    Each entry is computed by itself, so the permutation takes no memory. A Feistel network permutes
    the numbers below a power of 4. It is applied again to each result that is not below `size`,
    which is known as cycle walking.
    """
    half = max(2, ((size - 1).bit_length() + 1) // 2)  # bits in each half of a number
    keys = np.random.SeedSequence(seed).generate_state(_FEISTEL_ROUNDS, np.uint64)
    values = positions.astype(np.uint64)
    pending = np.ones(len(positions), bool)
    while pending.any():
        left, right = np.divmod(values[pending], 1 << half)
        for key in keys:
            mixed = (right + key) * np.uint64(0xBF58476D1CE4E5B9)  # SplitMix64's multipliers
            mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
            left, right = right, left ^ (mixed >> (64 - half))
        values[pending] = (left << half) | right
        pending = values >= size
    return values.astype(np.intp)


class BatchSampler:
    """A sampler that computes the batches of any update from the update's number alone.

    Each direction's pairs are reshuffled every epoch and drawn at the rate that temperature
    sampling gives it. The `extra` directions get a fixed share, divided in proportion to size.
    Batches are made a pool at a time, so that examples of similar length can be put together.
    """

    def __init__(
        self,
        directions: list[Direction],
        data_settings: DataSettings,
        vocabulary: Vocabulary,
        positions: int,
        extra: tuple[list[Direction], float] | None = None,
    ) -> None:
        sizes = {index: len(direction.lines) for index, direction in enumerate(directions)}
        shares = list(temperature_shares(sizes, data_settings.temperature).values())
        if extra:
            added, added_share = extra
            added_pairs = sum(len(direction.lines) for direction in added)
            shares = [share * (1 - added_share) for share in shares]
            shares += [added_share * len(direction.lines) / added_pairs for direction in added]
            directions = directions + added
        self._directions = directions
        self._settings = data_settings
        self._positions = positions
        self._names = NameInserter(vocabulary, data_settings.names)

        tokens_per_pair = sum(
            share * (direction.target.mean_length(direction.lines) + 1)
            for share, direction in zip(shares, directions, strict=True)
        )
        self._updates_per_pool = math.ceil(_POOL / data_settings.accumulate)
        pairs_per_pool = self._updates_per_pool * data_settings.batch_tokens / tokens_per_pair
        self._draws_per_pool = [share * pairs_per_pool for share in shares]  # for each direction
        self._pool = lru_cache(1)(self._make_pool)

    def __call__(self, step: int) -> list[Batch]:
        pool_number, update_in_pool = divmod(step, self._updates_per_pool)
        pool = self._pool(pool_number)
        first = update_in_pool * self._settings.accumulate
        indices = range(first, first + self._settings.accumulate)
        return [collate(pool[index % len(pool)]) for index in indices]

    def _make_pool(self, number: int) -> list[list[EncodedPair]]:
        rng = np.random.default_rng([self._settings.seed, len(self._directions), number])
        examples: list[EncodedPair] = []
        for index, direction in enumerate(self._directions):
            rate = self._draws_per_pool[index]
            draws = np.arange(math.ceil(number * rate), math.ceil((number + 1) * rate))
            pairs = map(direction.pair, self._drawn_lines(index, draws))
            for source, target in self._augment(pairs, rng):
                examples.append(direction.example(source, target))
        batches = split_evenly(examples, self._updates_per_pool * self._settings.accumulate)
        return [batches[index] for index in rng.permutation(len(batches))]

    def _drawn_lines(self, direction_index: int, draws: NDArray[np.intp]) -> Iterator[int]:
        """Yield the lines of a direction's consecutive draws, which may span several epochs."""
        lines = self._directions[direction_index].lines
        epochs, positions = np.divmod(draws, len(lines))
        for epoch in np.unique(epochs).tolist():
            seed = self._settings.seed, direction_index, epoch
            yield from lines[permuted(positions[epochs == epoch], len(lines), seed)].tolist()

    def _augment(self, pairs: Iterator[EncodedPair], rng: np.random.Generator) -> list[EncodedPair]:
        """Insert made-up names and concatenate pairs up to a random length, if enabled."""
        joined: list[EncodedPair] = []
        room = -1  # the subwords that the last example may still take
        for source, target in pairs:
            named_source, named_target = self._names.insert(source, target, rng)
            if max(len(named_source), len(named_target)) + 2 <= self._positions:
                source, target = named_source, named_target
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
    """Cut into `count` consecutive runs with about equal tokens, and drop the empty ones."""
    cost = np.cumsum([len(source) + len(target) for source, target in examples])
    cuts = [0, *np.searchsorted(cost, np.linspace(0, cost[-1], count + 1)[1:-1]), len(examples)]
    return [examples[start:end] for start, end in itertools.pairwise(cuts) if start < end]


def in_batches(examples: list[EncodedPair], tokens: int, tagged: bool = False) -> list[Batch]:
    """Batch every example once, for validation, with about `tokens` target tokens per batch.

    If the targets are `tagged`, their tags do not count, since validation does not score them.
    """
    count = sum(len(target) for _, target in examples) // tokens + 1
    batches = [collate(batch) for batch in split_evenly(examples, count)]
    if tagged:
        return [replace(batch, size=batch.size - len(batch)) for batch in batches]
    return batches


def collate(examples: list[EncodedPair]) -> Batch:
    sources = [source for source, _ in examples]
    targets = [target for _, target in examples]
    tensors = {"source": _padded(sources), "target": _padded(targets)}
    return Batch(tensors, size=sum(map(len, targets)))


def _padded(rows: list[list[int]]) -> torch.Tensor:
    padded = np.full((len(rows), max(map(len, rows))), PAD)
    for index, row in enumerate(rows):
        padded[index, : len(row)] = row
    return torch.from_numpy(padded)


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
    aligned = [direction for direction in valid if direction.languages[1] in multiparallel]
    for one, other in itertools.permutations(aligned, 2):
        source, target = one.languages[1], other.languages[1]
        lines = np.intersect1d(one.lines, other.lines)
        direction = Direction((source, target), one.vocabulary, one.target, other.target, lines)
        groups.setdefault(f"zero_shot_{tiers[target]}", []).append(direction)

    rng = np.random.default_rng(0)
    chosen = {}
    for name, directions in groups.items():
        pairs = [(direction, line) for direction in directions for line in direction.lines]
        drawn = (pairs[index] for index in rng.permutation(len(pairs))[:count])
        chosen[name] = [direction.example(*direction.pair(line)) for direction, line in drawn]
    return {name: examples for name, examples in chosen.items() if examples}
