"""Shuffle a stream of sentence pairs reproducibly, without holding it in memory.

A pair's rank is a seeded hash of its text. Every distinct pair is equally likely at any position,
and neither repeating a pair nor reordering the stream changes the order.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

Stream = Iterable[tuple[int, str, str]]  # source index, English text, text in the other language

_FIRST, _LAST = b"", b"\xff" * 17  # lower and upper bounds on every rank
_TABLE = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = -32768;
    CREATE TABLE pairs (rank BLOB PRIMARY KEY, source, english, other, copies DEFAULT 1)
"""
_INSERT = """
    INSERT INTO pairs (rank, source, english, other) VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET copies = copies + 1
"""


class RankedPair(NamedTuple):
    source: int  # index of the first source that contains the pair
    english: str
    other: str
    copies: int


def pair_hash(english: str, other: str, seed: int) -> bytes:
    return hashlib.blake2b(f"{seed}\n{english}\n{other}".encode(), digest_size=16).digest()


def in_seeded_order(
    read: Callable[[], Stream], seed: int, window: int, scratch: Path
) -> Generator[RankedPair, None, None]:
    """Yield each distinct pair by rank, buffering `window` on disk and rereading for more."""
    low = _FIRST
    while low != _LAST:
        scratch.unlink(missing_ok=True)
        with closing(sqlite3.connect(scratch)) as store:
            store.executescript(_TABLE)
            low = _fill(store, read(), seed, low, window)
            rows = store.execute("SELECT source, english, other, copies FROM pairs ORDER BY rank")
            yield from map(RankedPair._make, rows)
        window *= 4


def _fill(store: sqlite3.Connection, stream: Stream, seed: int, low: bytes, window: int) -> bytes:
    """Store the first `window` or more pairs from rank `low` on; return the rank to resume at."""
    high, added = _LAST, 0
    for source, *sides in stream:
        english, other = " ".join(sides[0].split()), " ".join(sides[1].split())
        rank = pair_hash(english, other, seed)
        if low <= rank < high:
            store.execute(_INSERT, (rank, source, english, other))
            added += 1
            if added % window == 0:
                query = "SELECT rank FROM pairs ORDER BY rank LIMIT 1 OFFSET ?"
                (high,) = store.execute(query, [window]).fetchone() or (high,)
                store.execute("DELETE FROM pairs WHERE rank >= ?", [high])
    return high
