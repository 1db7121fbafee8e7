"""The description of one corpus of parallel text between English and another language."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class ParallelSource:
    language: str
    name: str
    licence: str
    # Yields raw pairs, English first, and can be iterated repeatedly. It must be a dataclass, so
    # that its fields and its files' content go into the cache key.
    pairs: Iterable[tuple[str, str]]
    url: str = ""
    sha256: str = ""
    tokenised: bool = False
    note: str = ""  # a paragraph for the data card
