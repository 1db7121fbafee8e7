"""Tokenise, filter and deduplicate sentence pairs, and draw a uniform sample of them."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, Self

import regex

from pivotlab.core.files import read_json, stream_parallel, write_json
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import chunks
from pivotlab.core.varieties import is_unspaced
from pivotlab.engines.model.conventions import (
    Convention,
    in_study_script,
    match_key,
    tokenise,
    unescape,
)
from pivotlab.runtime.local import map_ahead
from pivotlab.runtime.saving import SaveTimer
from pivotlab.translation.corpus import ordering
from pivotlab.translation.corpus.layout import sides
from pivotlab.translation.corpus.ordering import RankedPair, Stream, in_seeded_order, pair_hash

Pair = tuple[str, str]  # English first

# The reasons for dropping a pair, in the order applied. Their counts and the pairs kept add up to
# the pairs read. `over_quota` counts the pairs never examined, because the quota was already met.
REMOVALS = ("empty", "length_ratio", "held_out", "duplicate", "over_quota")

# Letters in an average word of the scripts without spaces, measured against English in FLORES-200.
_HAN, _KANA = r"\p{Han}", r"\p{Hiragana}\p{Katakana}"
_ABUGIDAS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD_LENGTHS = [
    (regex.compile(f"[{x}]"), y) for x, y in {_HAN: 1.6, _KANA: 3, _ABUGIDAS: 5}.items()
]
_OTHER_TOKEN = regex.compile(rf"[^\s{_HAN}{_KANA}{_ABUGIDAS}]+")


@dataclass
class Tally:
    """Counts of the pairs read, dropped and kept, and of each source's pairs and words."""

    counts: Counter[str]
    sources: defaultdict[int, Counter[str]]
    examined: int  # distinct pairs, in the seeded order

    @classmethod
    def resume(cls, path: Path, files: list[BinaryIO]) -> Self:
        """Load the tally at `path`, if there is one, and cut the output back to that moment."""
        saved = read_json(path) if path.exists() else {}
        for file, size in zip(files, saved.get("bytes", (0, 0)), strict=True):
            file.truncate(size)
        counts = Counter(saved.get("counts") or dict.fromkeys(("read", *REMOVALS, "pairs"), 0))
        sources = {int(x): Counter(own) for x, own in saved.get("sources", {}).items()}
        return cls(counts, defaultdict(Counter, sources), saved.get("examined", 0))

    def save(self, path: Path, files: list[BinaryIO]) -> None:
        for file in files:
            file.flush()
            os.fsync(file.fileno())
        write_json(path, vars(self) | {"bytes": [file.seek(0, os.SEEK_END) for file in files]})


@dataclass(frozen=True)
class Cleaner:
    language: str
    length_ratio: float | None
    held_out: Set[str]  # the `match_key` of each validation and test sentence, on either side
    seed: int
    convention: Convention = "moses"
    tokenised: Set[int] = frozenset()  # indices of the sources that are already tokenised

    def sample(self, read: Callable[[], Stream], quota: int, out: Path, workers: int = 1) -> Tally:
        """Clean pairs in a seeded random order, and write up to `quota` distinct ones to `out`.

        The work of an interrupted call in `out` is carried on, with the same result.
        """
        shutil.rmtree(out / "finished", ignore_errors=True)
        (scratch := out / "unfinished").mkdir(exist_ok=True)
        saved, sizes = scratch / "tally.json", scratch / "sizes.json"
        timer = SaveTimer(ordering.SAVE_SECONDS)
        with ExitStack() as stack:
            paths = sides(out, self.language)
            files: list[BinaryIO] = [stack.enter_context(path.open("ab")) for path in paths]
            tally = Tally.resume(saved, files)
            seen = {pair_hash(*pair, 0) for pair in stream_parallel(*paths)}
            order = in_seeded_order(lambda: _counted(read, sizes), self.seed, 2 * quota, scratch)
            rest = islice(stack.enter_context(closing(order)), tally.examined, None)
            judged = map_ahead(self._judge, chunks(rest, min(quota, 2000)), workers)
            for fault, pair in chain.from_iterable(stack.enter_context(closing(judged))):
                if tally.examined % 1000 == 0 and timer.due():
                    with timer.saving():
                        tally.save(saved, files)
                tally.examined += 1
                key = pair_hash(pair.english, pair.other, 0)
                if fault or key in seen:
                    tally.counts[fault or "duplicate"] += pair.copies
                    continue
                seen.add(key)
                tally.counts.update(pairs=1, duplicate=pair.copies - 1)
                files[0].write(f"{pair.english}\n".encode())
                files[1].write(f"{pair.other}\n".encode())
                tally.sources[pair.source].update(
                    pairs=1, english_words=_words(pair.english), words=_words(pair.other)
                )
                if tally.counts["pairs"] == quota:
                    break
        counts = tally.counts
        for source, size in read_json(sizes):
            tally.sources[source]["read"] = size
            counts["read"] += size
        counts["over_quota"] = counts["read"] - sum(counts[x] for x in (*REMOVALS, "pairs"))
        shutil.rmtree(scratch.rename(out / "finished"))  # so that no half of it is ever resumed
        return tally

    def _judge(self, chunk: list[RankedPair]) -> list[tuple[str | None, RankedPair]]:
        """Tokenise each pair, and return it with the reason for dropping it (None to keep it)."""
        pairs = list(map(self._tokenise, chunk))
        return [(self._fault(pair.english, pair.other), pair) for pair in pairs]

    def _tokenise(self, pair: RankedPair) -> RankedPair:
        if pair.source in self.tokenised:
            english, other = (" ".join(unescape(x).split()) for x in (pair.english, pair.other))
            return pair._replace(english=english, other=other)
        other = in_study_script(pair.other, self.language)
        return pair._replace(
            english=tokenise(pair.english, ENGLISH, self.convention),
            other=tokenise(other, self.language, self.convention),
        )

    def _fault(self, *pair: str) -> str | None:
        lengths: list[float] = [len(side.split()) for side in pair]
        if lengths[1] and is_unspaced(self.language):
            lengths[1] = _estimated_tokens(pair[1])
        shorter, longer = sorted(lengths)
        if not shorter:
            return "empty"
        if self.length_ratio and longer / shorter > self.length_ratio:
            return "length_ratio"
        return "held_out" if any(match_key(side) in self.held_out for side in pair) else None


def _counted(read: Callable[[], Stream], out: Path) -> Iterator[tuple[int, str, str]]:
    """Yield the rows, then write how many each source has."""
    sizes: Counter[int] = Counter()
    for row in read():
        sizes[row[0]] += 1
        yield row
    write_json(out, list(sizes.items()))


def _estimated_tokens(text: str) -> float:
    """Estimate the tokens of a text that has no spaces between its words, from its letters."""
    tokens = sum(len(run.findall(text)) / length for run, length in _WORD_LENGTHS)
    return max(1, tokens + len(_OTHER_TOKEN.findall(text)))


def _words(tokens: str) -> int:
    return sum(any(map(str.isalnum, token)) for token in tokens.split())
