"""What servers, commands and functions share: batches of requests, each kept once it succeeds."""

import time
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from threading import Event

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.sampling import chunks
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.engine import SegmentEngine
from pivotlab.engines.external.store import Store
from pivotlab.engines.files import LanguageSettings
from pivotlab.engines.jobs import Direction, Output, Segment
from pivotlab.runtime.console import log

_HOPELESS = 10  # failed texts, with no success before them, at which an engine is given up


class RequestSettings(LanguageSettings):
    split: bool = True  # if not, whole lines are sent in place of sentences
    version: str | float = ""  # change it to request anew what the work cache holds


@dataclass(frozen=True)
class Failure:
    reason: str  # completes "The reply ...", as in "was empty"


class RequestingEngine(SegmentEngine):
    """An engine that is asked for batches of texts in one direction at a time."""

    batch = 1  # texts in one request
    concurrency = 1  # requests that may be under way together

    def __init__(self, name: str, settings: RequestSettings) -> None:
        self.name, self.revision, self.splits = name, digest(settings), settings.split
        self._languages = settings
        self._stores: dict[tuple[Direction, Decoding], Store] = {}
        self._failed: set[tuple[Segment, Decoding]] = set()  # not asked for again in this run
        self._has_succeeded = False

    @abstractmethod
    def fingerprint(self, direction: Direction, decoding: Decoding) -> object:
        """Return all that decides a text's translation, or None if that cannot be known."""

    @abstractmethod
    def request(
        self, texts: list[str], direction: Direction, decoding: Decoding
    ) -> Sequence[str | Failure]:
        """Return the translation of each text, or the reason why there is none."""

    def knows(self, source: str, target: str) -> bool:
        return self._languages.allows(source, target)

    def translate_segments(
        self, segments: Sequence[Segment], decoding: Decoding, advance: Callable[[float], object]
    ) -> Mapping[Segment, Output]:
        by_direction, outputs = defaultdict(list), dict[Segment, Output]()
        for segment in segments:
            by_direction[segment.source, segment.target].append(segment.text)
        for direction, texts in by_direction.items():
            store = self._store(direction, decoding)
            known = store.find(texts)
            self.recalled_seconds += sum(seconds for _, seconds in known.values())
            self._has_succeeded |= bool(known)
            new = [x for x in texts if x not in known]
            new = [x for x in new if (Segment(x, *direction), decoding) not in self._failed]
            advance((len(texts) - len(new)) / len(segments))
            self._request_all(new, direction, decoding, lambda done: advance(done / len(segments)))
            known |= store.find(new)
            outputs |= {Segment(x, *direction): Output(known.get(x, [""])[0]) for x in texts}
        return outputs

    def _store(self, direction: Direction, decoding: Decoding) -> Store:
        if (direction, decoding) not in self._stores:
            request = self.fingerprint(direction, decoding)
            key = request and [request, direction, self._languages.version]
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
                replies = map(_cleaned, self.request(batch, direction, decoding))
            except BaseException:
                stopped.set()
                raise
            found = dict(zip(batch, replies, strict=True))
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
                failures = {x: y.reason for x, y in found.items() if isinstance(y, Failure)}
                self._failed |= {(Segment(text, *direction), decoding) for text in failures}
                self._has_succeeded |= len(failures) < len(found)
                reasons.update(failures.values())
                if len(self._failed) >= _HOPELESS and not self._has_succeeded:
                    raise PivotlabError(
                        f"{self.name} has translated none of its first {len(self._failed)} texts. "
                        f"The reply {reasons.most_common(1)[0][0]}"
                    )
                advance(len(found))
        except Exception:
            pool.shutdown(cancel_futures=True)  # waits, so that replies under way are kept
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        for reason, count in reasons.most_common(3):
            log.warning(
                "%s: for %d of %d texts, the reply %s", self.name, count, len(texts), reason
            )


def _cleaned(reply: str | Failure) -> str | Failure:
    return reply if isinstance(reply, Failure) else " ".join(reply.split()) or Failure("was empty")
