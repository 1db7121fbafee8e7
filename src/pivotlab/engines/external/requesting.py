"""What servers, commands and functions share: batches of requests, each kept once it succeeds."""

import time
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.sampling import chunks
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import SegmentEngine
from pivotlab.engines.external.replies import RULE_VERSION, Failure, translation_in
from pivotlab.engines.external.store import Store
from pivotlab.engines.files import LanguageSettings
from pivotlab.engines.jobs import Direction, Output, Segment
from pivotlab.runtime.console import log

_RUN_OF_FAILURES = 10  # failed texts in a row, after which the engine is put to the test


class RequestSettings(LanguageSettings):
    split: bool = True  # if not, whole lines are sent in place of sentences
    version: str | float = ""  # change it to request anew what the work cache holds


class RequestingEngine(SegmentEngine):
    """An engine that is asked for batches of texts in one direction at a time."""

    batch = 1  # texts in one request
    concurrency = 1  # requests that may be under way together

    def __init__(self, name: str, settings: RequestSettings) -> None:
        self.name, self.revision, self.splits = name, digest(settings), settings.split
        self._languages = settings
        self._stores: dict[tuple[Direction, Decoding], Store] = {}
        self._latest_failures: list[str] = []  # the reasons since the last success
        self._has_recalled = False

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
        return self._languages.allows(source, target)

    def translate_segments(
        self, segments: Sequence[Segment], decoding: Decoding, advance: Callable[[float], object]
    ) -> Mapping[Segment, Output]:
        by_direction, outputs = defaultdict(list), dict[Segment, Output]()
        for segment in segments:
            by_direction[segment.source, segment.target].append(segment.text)
        for direction, texts in by_direction.items():
            is_first_use = (direction, decoding) not in self._stores
            store = self._store(direction, decoding)
            known = store.find(texts)
            self.recalled_seconds += sum(seconds for _, seconds in known.values())
            if known and is_first_use and not self._has_recalled:
                self._has_recalled = True
                log.info(
                    "%s: translations from an earlier run are reused. If the engine has changed "
                    "since, give its file another `version`",
                    self.name,
                )
            new = [x for x in texts if x not in known]
            advance((len(texts) - len(new)) / len(segments))
            self._request_all(new, direction, decoding, lambda done: advance(done / len(segments)))
            known |= store.find(new)
            outputs |= {Segment(x, *direction): Output(known.get(x, [""])[0]) for x in texts}
        return outputs

    def _store(self, direction: Direction, decoding: Decoding) -> Store:
        if (direction, decoding) not in self._stores:
            request = self.fingerprint(direction, decoding)
            key = request and [request, direction, self._languages.version, RULE_VERSION]
            self._stores[direction, decoding] = Store(key)
        return self._stores[direction, decoding]

    def _request_all(
        self,
        texts: list[str],
        direction: Direction,
        decoding: Decoding,
        advance: Callable[[int], object],
    ) -> None:
        store, reasons, stopped = self._store(direction, decoding), Counter[str](), Event()

        def work(batch: list[str]) -> dict[str, str | Failure]:
            if stopped.is_set():
                return {}
            start = time.perf_counter()
            try:
                found = self._translations(batch, direction, decoding)
            except BaseException:
                stopped.set()
                raise
            seconds = (time.perf_counter() - start) / len(batch) / self.concurrency
            store.add({x: y for x, y in found.items() if isinstance(y, str)}, seconds)
            return found

        # A single request runs in this thread, where a user's function may expect to be called.
        pool, batches = ThreadPoolExecutor(self.concurrency), chunks(texts, self.batch)
        done = map(work, batches)
        if self.concurrency > 1:
            futures = as_completed([pool.submit(work, batch) for batch in batches])
            done = map(lambda future: future.result(), futures)  # noqa: C417
        try:
            for found in done:
                for reply in found.values():
                    if isinstance(reply, Failure):
                        reasons[reply.reason] += 1
                        self._latest_failures.append(reply.reason)
                    else:
                        self._latest_failures.clear()
                if len(self._latest_failures) >= _RUN_OF_FAILURES:
                    self._require_working(direction, decoding)
                advance(len(found))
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
        ((reason, _),) = Counter(self._latest_failures).most_common(1)
        count = len(self._latest_failures)
        self._latest_failures.clear()
        raise PivotlabError(
            f"{self.name} gave no translation for {count} texts in a row, in {'-'.join(direction)}."
            f" The reply {reason}. Finished translations are kept for the next run"
        )
