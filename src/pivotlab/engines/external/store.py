"""The work cache's store of single translations, so that none is requested or paid for twice."""

import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from threading import Lock

from pivotlab.core.digests import digest
from pivotlab.runtime.cache import keyed

_COLUMNS = "text TEXT PRIMARY KEY, translation TEXT, seconds REAL"


class Store:
    """Translations by their source text, each with the seconds that it took. Threads may share it.

    `request` holds all that is sent along with a text, and so stands in for the code's version in
    the cache key. If it is None, the store lasts only as long as the process.
    """

    def __init__(self, request: object) -> None:
        self._lock, self._path = Lock(), Path(":memory:")
        if request is not None:
            self._path = keyed("sentences", digest(request), lambda folder: None) / "store.sqlite"
        try:
            self._database = self._connect()
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:  # the file is damaged
            self._path.unlink()
            self._database = self._connect()

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, timeout=600, check_same_thread=False)
        database.execute(f"CREATE TABLE IF NOT EXISTS done ({_COLUMNS})")
        if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError(f"{self._path} is damaged")
        return database

    def find(self, texts: Iterable[str]) -> dict[str, tuple[str, float]]:
        query = "SELECT translation, seconds FROM done WHERE text = ?"
        with self._lock:
            return {x: row for x in texts if (row := self._database.execute(query, [x]).fetchone())}

    def any_text(self) -> str | None:
        """Return a text that has a translation, or None if the store is empty."""
        with self._lock:
            row = self._database.execute("SELECT text FROM done LIMIT 1").fetchone()
        return row[0] if row else None

    def add(self, translations: Mapping[str, str], seconds: float) -> None:
        rows = [(*pair, seconds) for pair in translations.items()]
        with self._lock, self._database:
            self._database.executemany("INSERT OR IGNORE INTO done VALUES (?, ?, ?)", rows)
