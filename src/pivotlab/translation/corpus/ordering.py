"""Shuffle a stream of sentence pairs reproducibly, without holding it in memory.

A pair's rank is a seeded hash of its text. Every distinct pair is equally likely at any position,
and neither repeating a pair nor reordering the stream changes the order.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pivotlab.runtime.saving import SaveTimer

Stream = Iterable[tuple[int, str, str]]  # source index, English text, text in the other language

SAVE_SECONDS = 300  # how much work an interruption may cost
_FIRST, _LAST = b"", b"\xff" * 17  # lower and upper bounds on every rank
# Clusters have old versions of SQLite, so no statement here needs one after 3.7.
_TABLES = """
    PRAGMA cache_size = -32768;
    CREATE TABLE IF NOT EXISTS pairs (
        rank BLOB PRIMARY KEY, source, english, other, copies DEFAULT 1
    );
    CREATE TABLE IF NOT EXISTS progress (rows_read, high, added, is_finished)
"""
_INSERT = "INSERT OR IGNORE INTO pairs (rank, source, english, other) VALUES (?, ?, ?, ?)"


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
    """Yield each distinct pair by rank, buffering `window` on disk and rereading for more.

    The buffers stay in the folder `scratch`, where a later call finds them and carries on.
    """
    low = _FIRST
    scratch.mkdir(exist_ok=True)
    while low != _LAST:
        with closing(sqlite3.connect(scratch / f"{window}.sqlite")) as store:
            store.executescript(_TABLES)
            low = _fill(store, read, seed, low, window)
            rows = store.execute("SELECT source, english, other, copies FROM pairs ORDER BY rank")
            yield from map(RankedPair._make, rows)
        window *= 4


def _fill(
    store: sqlite3.Connection, read: Callable[[], Stream], seed: int, low: bytes, window: int
) -> bytes:
    """Store the first `window` or more pairs from rank `low` on; return the rank to resume at."""
    saved = store.execute("SELECT * FROM progress").fetchone()
    rows_read, high, added, is_finished = saved or (0, _LAST, 0, False)
    timer = SaveTimer(SAVE_SECONDS)

    def save(finished: bool) -> None:
        with timer.saving(), store:
            store.execute("DELETE FROM progress")
            values = rows_read, high, added, finished
            store.execute("INSERT INTO progress VALUES (?, ?, ?, ?)", values)

    for source, *sides in () if is_finished else islice(read(), rows_read, None):
        english, other = " ".join(sides[0].split()), " ".join(sides[1].split())
        rank = pair_hash(english, other, seed)
        if low <= rank < high:
            if not store.execute(_INSERT, (rank, source, english, other)).rowcount:
                store.execute("UPDATE pairs SET copies = copies + 1 WHERE rank = ?", [rank])
            added += 1
            if added % window == 0:
                query = "SELECT rank FROM pairs ORDER BY rank LIMIT 1 OFFSET ?"
                (high,) = store.execute(query, [window]).fetchone() or (high,)
                store.execute("DELETE FROM pairs WHERE rank >= ?", [high])
        rows_read += 1
        if rows_read % 1000 == 0 and timer.due():
            save(finished=False)
    save(finished=True)
    return bytes(high)
