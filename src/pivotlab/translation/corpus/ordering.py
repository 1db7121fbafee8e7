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

Row = tuple[int, str, str]  # the source's index, the English text and the other language's text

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
    copies: int  # how often the stream has the pair


def pair_hash(english: str, other: str, seed: int) -> bytes:
    return hashlib.blake2b(f"{seed}\n{english}\n{other}".encode(), digest_size=16).digest()


def in_seeded_order(
    read: Callable[[], Iterable[Row]], seed: int, window: int, scratch: Path
) -> Generator[RankedPair, None, None]:
    """Yield each distinct pair of `read()` in the order of its rank.

    One reading of the stream keeps the first `window` pairs on disk. If more are asked for, it is
    read again, for four times as many. The pairs stay in the folder `scratch`, where a call after
    an interruption finds them and carries on.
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
    store: sqlite3.Connection, read: Callable[[], Iterable[Row]], seed: int, low: bytes, window: int
) -> bytes:
    """Store the first `window` or more pairs from rank `low` on; return the rank to resume at."""
    saved = store.execute("SELECT * FROM progress").fetchone()
    rows_read, high, added, is_finished = saved or (0, _LAST, 0, False)
    if is_finished:
        return bytes(high)
    timer = SaveTimer(SAVE_SECONDS)

    def save(finished: bool) -> None:
        with timer.saving(), store:
            store.execute("DELETE FROM progress")
            values = rows_read, high, added, finished
            store.execute("INSERT INTO progress VALUES (?, ?, ?, ?)", values)

    for source, english, other in islice(read(), rows_read, None):
        english, other = " ".join(english.split()), " ".join(other.split())
        rank = pair_hash(english, other, seed)
        if low <= rank < high:
            is_new = store.execute(_INSERT, (rank, source, english, other)).rowcount
            if not is_new:
                store.execute("UPDATE pairs SET copies = copies + 1 WHERE rank = ?", [rank])
            added += 1
            if added % window == 0:
                high = _trim(store, window) or high
        rows_read += 1
        if rows_read % 1000 == 0 and timer.due():
            save(finished=False)
    save(finished=True)
    return bytes(high)


def _trim(store: sqlite3.Connection, window: int) -> bytes | None:
    """Delete all but the first `window` pairs, and return the lowest rank deleted, if any."""
    query = "SELECT rank FROM pairs ORDER BY rank LIMIT 1 OFFSET ?"
    row = store.execute(query, [window]).fetchone()
    if row is None:
        return None
    store.execute("DELETE FROM pairs WHERE rank >= ?", row)
    return bytes(row[0])
