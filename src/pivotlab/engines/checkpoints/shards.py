"""Decoding subword ids: inputs are sorted by length, batched, and cached one shard at a time."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.engines.checkpoints.backends import BACKENDS, Backend, DecodingBatch
from pivotlab.engines.checkpoints.families import Family, Ids
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import AdvanceShare
from pivotlab.runtime import hardware, memory
from pivotlab.runtime.cache import cached
from pivotlab.runtime.checkpoints import Checkpoint, fetch_weights
from pivotlab.runtime.console import log

_AdvanceTokens = Callable[[int], object]  # takes a further number of source tokens that are done

_SHARD = 2048  # inputs per cache entry
_OUTPUTS = "ids.jsonl"
_SHORTEST = 16  # tokens that any input counts as in a batch: even a short one needs its logits
_FRAME = 16  # positions kept free for tags, a prompt and </s>


def room(family: Family) -> int:
    """Return the maximum number of subwords in one input."""
    return family.positions - _FRAME


class Request(NamedTuple):
    """The subwords of one sentence, and the direction in which to translate them."""

    pieces: Ids
    source: str
    target: str


@dataclass(frozen=True, order=True)
class Input:
    """A request as the model takes it. Sorting puts those that can share a batch side by side."""

    shortlist: str  # the language whose shortlist applies, if any
    limit: int  # of the output's length
    length: int  # of the source
    source: Ids  # with its tags or prompt
    prefix: Ids  # with which the output is forced to start


class ShardDecoder:
    """A batching, caching decoder. To decode differently, override `open`, `input` and `batch`."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, family: Family) -> None:
        self._checkpoint = checkpoint
        self._runtime = runtime
        self._family = family
        self._backend: Backend | None = None
        self.caches = True  # turned off to measure translation speed

    def load(self) -> Backend:
        if self._backend is None:
            self._checkpoint = fetch_weights(self._checkpoint)
            self._backend = self.open()
        return self._backend

    def close(self) -> None:
        self._backend = None

    def open(self) -> Backend:
        return BACKENDS[self._runtime.backend](self._checkpoint, self._runtime)

    def __call__(
        self, requests: Iterable[Request], decoding: Decoding, advance: AdvanceShare
    ) -> dict[Request, Ids]:
        """Decode each request. Progress follows source tokens, as time does."""
        inputs = {request: self.input(request, decoding) for request in requests}
        ordered = sorted(set(inputs.values()))
        if decoding.shortlist and not all(row.shortlist for row in ordered):
            _warn_of_no_shortlist(self._checkpoint.name)
        total = sum(row.length for row in ordered)

        def advance_tokens(tokens: int) -> None:
            advance(tokens / total)

        outputs: dict[Input, Ids] = {}
        for start in range(0, len(ordered), _SHARD):
            shard = ordered[start : start + _SHARD]
            decoded = self._decode(shard, decoding, advance_tokens)
            outputs.update(zip(shard, decoded, strict=True))
        return {request: outputs[framed] for request, framed in inputs.items()}

    def input(self, request: Request, decoding: Decoding) -> Input:
        source, prefix = self._family.frame(*request)
        # Round up the output limit, so that a batch can share one that depends on no other input.
        limit = 16 * math.ceil((decoding.max_length_ratio * len(request.pieces) + 10) / 16)
        shortlist = self._family.shortlist(request.target) if decoding.shortlist else ""
        return Input(shortlist, min(limit, self._family.positions), len(source), source, prefix)

    def batch(self, rows: Sequence[Input]) -> DecodingBatch:
        sources = [row.source for row in rows]
        prefixes = [row.prefix for row in rows]
        return DecodingBatch(sources, prefixes, rows[0].limit, shortlist=rows[0].shortlist)

    def _decode(self, shard: list[Input], decoding: Decoding, advance: _AdvanceTokens) -> list[Ids]:
        """Decode a shard. If memory runs out, begin it again with all its batches halved.

        Samples and rounding depend on the batches, which are therefore part of the cache's key.
        """
        tokens = self._runtime.batch_tokens // decoding.beam
        batches = [self.batch(rows) for rows in _batches(shard, tokens)]
        while True:
            try:
                return self._decode_batches(batches, decoding, advance)
            except (RuntimeError, MemoryError) as error:
                if not memory.out_of_memory(error):
                    raise
                if len(batches) == len(shard):
                    raise PivotlabError(memory.HOPELESS) from error
            memory.recover()
            batches = [half for batch in batches for half in _halves(batch)]

    def _decode_batches(
        self, batches: list[DecodingBatch], decoding: Decoding, advance: _AdvanceTokens
    ) -> list[Ids]:
        unreported = [sum(map(len, batch.sources)) for batch in batches]

        def decoded(first: int) -> Iterator[list[Ids]]:
            for ids in self.load().generate(batches[first:], decoding):
                yield ids
                advance(unreported.pop(first))

        def build(folder: Path) -> None:
            """Add a line for each batch, after those that an interrupted run finished."""
            with (folder / _OUTPUTS).open("a+b") as file:
                file.seek(0)
                done = file.read()
                file.truncate(done.rfind(b"\n") + 1)
                for ids in decoded(done.count(b"\n")):
                    file.write(json.dumps(ids).encode() + b"\n")
                    file.flush()

        if not self.caches:
            return [ids for batch in decoded(0) for ids in batch]
        inputs = [self._checkpoint.revision, self._runtime, hardware.device(), decoding, batches]
        entry = cached("translations", type(self).__module__, inputs, build, resumes=True)
        advance(sum(unreported))  # the batches that the cache already held
        return [tuple(ids) for line in read_lines(entry / _OUTPUTS) for ids in json.loads(line)]


@cache
def _warn_of_no_shortlist(name: str) -> None:
    log.warning("%s has no shortlist, so it decodes with its whole vocabulary", name)


def _halves(batch: DecodingBatch) -> list[DecodingBatch]:
    rows = range(len(batch.sources))
    middle = len(rows) // 2
    return [batch.rows(half) for half in (rows[:middle], rows[middle:]) if half]


def _batches(ordered: list[Input], tokens: int) -> Iterator[list[Input]]:
    """Cut the inputs that can share a batch into equal shares of about `tokens` at most."""
    for _, group in groupby(ordered, key=attrgetter("shortlist", "limit")):
        rows = list(group)
        ends = list(accumulate(max(row.length, _SHORTEST) for row in rows))
        total = ends[-1]
        count = math.ceil(total / max(tokens, 1))
        batches = defaultdict(list)
        for row, end in zip(rows, ends, strict=True):
            batches[(end - 1) * count // total].append(row)
        yield from batches.values()
