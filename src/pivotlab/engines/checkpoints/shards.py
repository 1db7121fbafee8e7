"""Decoding subword ids: inputs are sorted by length, batched, and cached one shard at a time."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.engines.checkpoints.backends import BACKENDS, Backend, DecodingBatch
from pivotlab.engines.checkpoints.families import Family, Ids
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.runtime import hardware, memory
from pivotlab.runtime.cache import cached
from pivotlab.runtime.checkpoints import Checkpoint, fetch_weights
from pivotlab.runtime.console import log

Advance = Callable[[float], object]  # takes a further share of the work that is done

_SHARD = 2048  # inputs per cache entry
_OUTPUTS = "ids.jsonl"
_SHORTEST = 16  # tokens that any input counts as in a batch: even a short one needs its logits
_FRAME = 16  # positions kept free for tags, a prompt and </s>


def room(family: Family) -> int:
    """Return the maximum number of subwords in one input."""
    return family.positions - _FRAME


class Request(NamedTuple):
    pieces: Ids
    source: str
    target: str


@dataclass(frozen=True, order=True)
class Input:
    shortlist: str
    limit: int
    length: int
    source: Ids
    prefix: Ids


class ShardDecoder:
    """A batching, caching decoder. To decode differently, override `open`, `input` and `batch`."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, family: Family) -> None:
        self._checkpoint, self._runtime, self._family = checkpoint, runtime, family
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
        self, requests: Iterable[Request], decoding: Decoding, advance: Advance
    ) -> dict[Request, Ids]:
        """Decode each request. Progress follows source tokens, as time does."""
        inputs = {request: self.input(request, decoding) for request in requests}
        ordered = sorted(set(inputs.values()))
        if decoding.shortlist and not all(x.shortlist for x in ordered):
            _warn_of_no_shortlist(self._checkpoint.name)
        total = sum(x.length for x in ordered)

        def read(pieces: float) -> None:
            advance(pieces / total)

        outputs: dict[Input, Ids] = {}
        for start in range(0, len(ordered), _SHARD):
            shard = ordered[start : start + _SHARD]
            outputs.update(zip(shard, self._decode(shard, decoding, read), strict=True))
        return {request: outputs[framed] for request, framed in inputs.items()}

    def input(self, request: Request, decoding: Decoding) -> Input:
        source, prefix = self._family.frame(*request)
        # Round up the output limit, so that a batch can share one that depends on no other input.
        limit = 16 * math.ceil((decoding.max_length_ratio * len(request.pieces) + 10) / 16)
        shortlist = self._family.shortlist(request.target) if decoding.shortlist else ""
        return Input(shortlist, min(limit, self._family.positions), len(source), source, prefix)

    def batch(self, rows: Sequence[Input]) -> DecodingBatch:
        sources, prefixes = [x.source for x in rows], [x.prefix for x in rows]
        return DecodingBatch(sources, prefixes, rows[0].limit, shortlist=rows[0].shortlist)

    def _decode(self, shard: list[Input], decoding: Decoding, advance: Advance) -> list[Ids]:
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
        self, batches: list[DecodingBatch], decoding: Decoding, advance: Advance
    ) -> list[Ids]:
        sizes = [sum(map(len, batch.sources)) for batch in batches]

        def decoded(first: int) -> Iterator[list[Ids]]:
            for ids in self.load().generate(batches[first:], decoding):
                yield ids
                advance(sizes.pop(first))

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
        advance(sum(sizes))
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
    for _, group in groupby(ordered, key=lambda x: (x.shortlist, x.limit)):
        inputs = list(group)
        ends = list(accumulate(max(x.length, _SHORTEST) for x in inputs))
        count = math.ceil(ends[-1] / max(tokens, 1))
        shares = [(end - 1) * count // ends[-1] for end in ends]
        for _, batch in groupby(zip(shares, inputs, strict=True), key=lambda pair: pair[0]):
            yield [x for _, x in batch]
