"""What servers, commands and functions share: batches of requests, each kept once it succeeds.

The work cache keeps single translations, so that none is requested or paid for twice.
"""

import sqlite3
import time
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event, Lock

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.sampling import chunks
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import SegmentEngine
from pivotlab.engines.external.replies import RULE_VERSION, Failure, translation_in
from pivotlab.engines.files import LanguageSettings
from pivotlab.engines.jobs import Advance, AdvanceShare, Direction, Output, Segment
from pivotlab.runtime.cache import keyed
from pivotlab.runtime.console import log

_RUN_OF_FAILURES = 10  # failed texts in a row, after which the engine itself is checked
_COLUMNS = "text TEXT PRIMARY KEY, translation TEXT, seconds REAL"


class Store:
    """Translations by their source text, each with the seconds that it took. Threads may share it.

    `request` holds all that is sent along with a text, and so stands in for the code's version in
    the cache key. If it is None, the store lasts only as long as the process.
    """

    def __init__(self, request: object) -> None:
        self._lock = Lock()
        self._path = Path(":memory:")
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
            rows = {text: self._database.execute(query, [text]).fetchone() for text in texts}
        return {text: row for text, row in rows.items() if row}

    def any_text(self) -> str | None:
        """Return a text that has a translation, or None if the store is empty."""
        with self._lock:
            row = self._database.execute("SELECT text FROM done LIMIT 1").fetchone()
        return row[0] if row else None

    def add(self, translations: Mapping[str, str], seconds: float) -> None:
        rows = [(text, translation, seconds) for text, translation in translations.items()]
        with self._lock, self._database:
            self._database.executemany("INSERT OR IGNORE INTO done VALUES (?, ?, ?)", rows)


class RequestSettings(LanguageSettings):
    split: bool = True  # if not, whole lines are sent in place of sentences
    version: str | float = ""  # changing it keeps earlier translations from being reused


class RequestingEngine(SegmentEngine):
    """An engine that is asked for batches of texts in one direction at a time."""

    batch = 1  # texts in one request
    concurrency = 1  # requests that may be under way together

    def __init__(self, name: str, settings: RequestSettings) -> None:
        self.name = name
        self.revision = digest(settings)
        self.splits = settings.split
        self._common = settings
        self._stores: dict[tuple[Direction, Decoding], Store] = {}
        self._latest_failures: list[str] = []  # the reasons since the last success
        self._has_mentioned_reuse = False

    @abstractmethod
    def fingerprint(self, direction: Direction, decoding: Decoding) -> object:
        """Return all that decides a text's translation, or None if that cannot be known."""

    @abstractmethod
    def request(
        self, texts: list[str], direction: Direction, decoding: Decoding
    ) -> Sequence[str | Failure]:
        """Return the translation of each text, or the reason why there is none."""

    def interrupt(self) -> None:
        """End whatever the requests under way have started outside this process."""

    def knows(self, source: str, target: str) -> bool:
        return self._common.allows(source, target)

    def translate_segments(
        self, segments: Sequence[Segment], decoding: Decoding, advance: AdvanceShare
    ) -> Mapping[Segment, Output]:
        by_direction = defaultdict(list)
        for segment in segments:
            by_direction[segment.source, segment.target].append(segment.text)

        def advance_texts(count: int) -> None:
            advance(count / len(segments))

        outputs = {}
        for direction, texts in by_direction.items():
            known = self._recall(texts, direction, decoding)
            advance_texts(len(known))
            new = [text for text in texts if text not in known]
            self._request_all(new, direction, decoding, advance_texts)
            known |= self._store(direction, decoding).find(new)
            for text in texts:
                translation, _ = known.get(text, ("", 0))
                outputs[Segment(text, *direction)] = Output(translation)
        return outputs

    def _recall(
        self, texts: list[str], direction: Direction, decoding: Decoding
    ) -> dict[str, tuple[str, float]]:
        """Return what the store has of the texts, and say once if an earlier run put it there."""
        is_first_use = (direction, decoding) not in self._stores
        known = self._store(direction, decoding).find(texts)
        self.recalled_seconds += sum(seconds for _, seconds in known.values())
        if known and is_first_use and not self._has_mentioned_reuse:
            self._has_mentioned_reuse = True
            log.info(
                "%s: translations from an earlier run are reused. If the engine has changed "
                "since, give its file another `version`",
                self.name,
            )
        return known

    def _store(self, direction: Direction, decoding: Decoding) -> Store:
        if (direction, decoding) not in self._stores:
            fingerprint = self.fingerprint(direction, decoding)
            key = None
            if fingerprint is not None:
                key = [fingerprint, direction, self._common.version, RULE_VERSION]
            self._stores[direction, decoding] = Store(key)
        return self._stores[direction, decoding]

    def _request_all(
        self, texts: list[str], direction: Direction, decoding: Decoding, advance: Advance
    ) -> None:
        """Request the texts in batches, and put each translation into the store as it arrives."""
        store = self._store(direction, decoding)
        reasons = Counter[str]()
        stopped = Event()

        def work(batch: list[str]) -> dict[str, str | Failure]:
            if stopped.is_set():
                return {}
            start = time.perf_counter()
            try:
                replies = self._translations(batch, direction, decoding)
            except BaseException:
                stopped.set()
                raise
            seconds = (time.perf_counter() - start) / len(batch) / self.concurrency
            translations = {
                text: reply for text, reply in replies.items() if isinstance(reply, str)
            }
            store.add(translations, seconds)
            return replies

        batches = chunks(texts, self.batch)
        pool = ThreadPoolExecutor(self.concurrency)
        if self.concurrency > 1:
            futures = [pool.submit(work, batch) for batch in batches]
            answered = (future.result() for future in as_completed(futures))
        else:  # in this thread, where a user's function may expect to be called
            answered = (work(batch) for batch in batches)
        try:
            for replies in answered:
                for reply in replies.values():
                    if isinstance(reply, Failure):
                        reasons[reply.reason] += 1
                        self._latest_failures.append(reply.reason)
                    else:
                        self._latest_failures.clear()
                if len(self._latest_failures) >= _RUN_OF_FAILURES:
                    self._require_working(direction, decoding)
                advance(len(replies))
        except Exception:
            stopped.set()
            pool.shutdown(cancel_futures=True)  # waits, so that replies under way are kept
            raise
        except KeyboardInterrupt:
            stopped.set()
            self.interrupt()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        for reason, count in reasons.most_common(3):
            log.warning(
                "%s: for %d of %d texts, the reply %s", self.name, count, len(texts), reason
            )

    def _translations(
        self, texts: list[str], direction: Direction, decoding: Decoding
    ) -> dict[str, str | Failure]:
        replies = zip(texts, self.request(texts, direction, decoding), strict=True)
        return {
            text: reply if isinstance(reply, Failure) else translation_in(reply, text)
            for text, reply in replies
        }

    def _require_working(self, direction: Direction, decoding: Decoding) -> None:
        """Stop the job after a run of failures, unless the texts are to blame and not the engine.

        The engine is asked again for a text that it has translated. Otherwise ten texts that it
        always refuses would stop every run at the same place.
        """
        text = self._store(direction, decoding).any_text()
        if text and isinstance(self._translations([text], direction, decoding)[text], str):
            self._latest_failures.clear()
            return
        reason, _ = Counter(self._latest_failures).most_common(1)[0]
        count = len(self._latest_failures)
        self._latest_failures.clear()
        raise PivotlabError(
            f"{self.name} gave no translation for {count} texts in a row, in {'-'.join(direction)}."
            f" The reply {reason}. Finished translations are kept for the next run"
        )
