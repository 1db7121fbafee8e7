"""Temperature sampling, evenly spaced subsets and chunking."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def temperature_shares(sizes: Mapping[T, int], temperature: float) -> dict[T, float]:
    """Return shares proportional to size^(1/T): T = 1 keeps proportions, a larger T evens them."""
    weights = {key: size ** (1 / temperature) for key, size in sizes.items()}
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def evenly_spaced(items: Sequence[T], count: int | None) -> list[T]:
    """Pick `count` evenly spaced items, since FLORES and NTREX are sorted by source and article."""
    if count is None or count >= len(items):
        return list(items)
    return [items[index * len(items) // count] for index in range(count)]


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk
