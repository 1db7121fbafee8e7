"""Tokenise, filter and deduplicate sentence pairs, and draw a uniform sample of them."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, Self

import regex

from pivotlab.core.files import read_json, stream_parallel, write_json
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import chunks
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
from pivotlab.translation.corpus.ordering import RankedPair, Row, in_seeded_order, pair_hash

Pair = tuple[str, str]  # English first

# The reasons for dropping a pair, in the order applied. Their counts and the pairs kept add up to
# the pairs read. `over_quota` counts the pairs never examined, because the quota was already met.
REMOVALS = ("empty", "length_ratio", "held_out", "duplicate", "over_quota")

# Letters in an average word of the scripts without spaces, measured against English in FLORES-200.
_HAN = r"\p{Han}"
_KANA = r"\p{Hiragana}\p{Katakana}"
_ABUGIDAS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD_LENGTHS = [
    (regex.compile(f"[{_HAN}]"), 1.6),
    (regex.compile(f"[{_KANA}]"), 3),
    (regex.compile(f"[{_ABUGIDAS}]"), 5),
]
_OTHER_TOKEN = regex.compile(rf"[^\s{_HAN}{_KANA}{_ABUGIDAS}]+")


@dataclass
class Tally:
    """Counts of the pairs read, dropped and kept, and of each source's pairs and words."""

    counts: Counter[str]
    sources: defaultdict[int, Counter[str]]
    examined: int  # how many distinct pairs of the seeded order have been kept or dropped

    @classmethod
    def resume(cls, path: Path, files: list[BinaryIO]) -> Self:
        """Load the tally at `path`, if there is one, and cut the output back to that moment."""
        if not path.exists():
            for file in files:
                file.truncate(0)
            counts = Counter(dict.fromkeys(("read", *REMOVALS, "pairs"), 0))
            return cls(counts, defaultdict(Counter), examined=0)
        saved = read_json(path)
        for file, size in zip(files, saved["bytes"], strict=True):
            file.truncate(size)
        sources = {int(index): Counter(counts) for index, counts in saved["sources"].items()}
        return cls(Counter(saved["counts"]), defaultdict(Counter, sources), saved["examined"])

    def add_kept(self, pair: RankedPair) -> None:
        self.counts.update(pairs=1, duplicate=pair.copies - 1)
        self.sources[pair.source].update(
            pairs=1, english_words=_count_words(pair.english), words=_count_words(pair.other)
        )

    def add_read(self, sizes: Iterable[tuple[int, int]]) -> None:
        """Add each source's number of raw pairs. Those that were never examined are over quota."""
        for source, size in sizes:
            self.sources[source]["read"] = size
            self.counts["read"] += size
        accounted_for = sum(self.counts[name] for name in (*REMOVALS, "pairs"))
        self.counts["over_quota"] = self.counts["read"] - accounted_for

    def save(self, path: Path, files: list[BinaryIO]) -> None:
        for file in files:
            file.flush()
            os.fsync(file.fileno())
        sizes = [file.seek(0, os.SEEK_END) for file in files]
        write_json(path, {**vars(self), "bytes": sizes})


@dataclass(frozen=True)
class Cleaner:
    """The rules for cleaning one language's pairs. Its fields hold all that affects the result."""

    language: str
    length_ratio: float | None
    held_out: Set[str]  # the `match_key` of each validation and test sentence, on either side
    seed: int
    convention: Convention = "moses"
    tokenised: Set[int] = frozenset()  # indices of the sources that are already tokenised
    is_unspaced: bool = False  # whether the language is written without spaces between words

    def sample(
        self, read: Callable[[], Iterable[Row]], quota: int, out: Path, workers: int = 1
    ) -> Tally:
        """Clean pairs in a seeded random order, and write up to `quota` distinct ones to `out`.

        `read` yields the raw pairs, and may be called several times. The work of an interrupted
        call in `out` is carried on, with the same result.
        """
        shutil.rmtree(out / "finished", ignore_errors=True)
        scratch = out / "unfinished"
        scratch.mkdir(exist_ok=True)
        tally_file, sizes_file = scratch / "tally.json", scratch / "sizes.json"
        paths = sides(out, self.language)
        timer = SaveTimer(ordering.SAVE_SECONDS)
        with ExitStack() as stack:
            files: list[BinaryIO] = [stack.enter_context(path.open("ab")) for path in paths]
            english_file, other_file = files
            tally = Tally.resume(tally_file, files)
            kept = {pair_hash(english, other, 0) for english, other in stream_parallel(*paths)}

            shuffled = in_seeded_order(
                lambda: _counting_rows(read(), sizes_file), self.seed, 2 * quota, scratch
            )
            stack.callback(shuffled.close)
            unexamined = islice(shuffled, tally.examined, None)
            judged = map_ahead(self._judge, chunks(unexamined, min(quota, 2000)), workers)
            stack.enter_context(closing(judged))

            for removal, pair in chain.from_iterable(judged):
                if tally.examined % 1000 == 0 and timer.due():
                    with timer.saving():
                        tally.save(tally_file, files)
                tally.examined += 1
                key = pair_hash(pair.english, pair.other, 0)
                if removal or key in kept:
                    tally.counts[removal or "duplicate"] += pair.copies
                    continue
                kept.add(key)
                english_file.write(f"{pair.english}\n".encode())
                other_file.write(f"{pair.other}\n".encode())
                tally.add_kept(pair)
                if tally.counts["pairs"] == quota:
                    break
        tally.add_read(read_json(sizes_file))
        shutil.rmtree(scratch.rename(out / "finished"))  # so that no half of it is ever resumed
        return tally

    def _judge(self, chunk: list[RankedPair]) -> list[tuple[str | None, RankedPair]]:
        """Tokenise each pair, and return it with the reason for dropping it (None to keep it)."""
        pairs = [self._tokenise(pair) for pair in chunk]
        return [(self._removal(pair.english, pair.other), pair) for pair in pairs]

    def _tokenise(self, pair: RankedPair) -> RankedPair:
        if pair.source in self.tokenised:
            english = " ".join(unescape(pair.english).split())
            other = " ".join(unescape(pair.other).split())
        else:
            english = tokenise(pair.english, ENGLISH, self.convention)
            other = in_study_script(pair.other, self.language)
            other = tokenise(other, self.language, self.convention)
        return pair._replace(english=english, other=other)

    def _removal(self, english: str, other: str) -> str | None:
        """Return the first filter that drops a tokenised pair, or None if none does."""
        english_tokens = len(english.split())
        other_tokens: float = len(other.split())
        if not english_tokens or not other_tokens:
            return "empty"
        if self.is_unspaced:
            other_tokens = _estimated_tokens(other)
        ratio = max(english_tokens, other_tokens) / min(english_tokens, other_tokens)
        if self.length_ratio and ratio > self.length_ratio:
            return "length_ratio"
        if match_key(english) in self.held_out or match_key(other) in self.held_out:
            return "held_out"
        return None


def _counting_rows(rows: Iterable[Row], out: Path) -> Iterator[Row]:
    """Yield the rows, then write to `out` how many each source has."""
    sizes: Counter[int] = Counter()
    for row in rows:
        sizes[row[0]] += 1
        yield row
    write_json(out, list(sizes.items()))


def _estimated_tokens(text: str) -> float:
    """Estimate the tokens of a text that has no spaces between its words, from its letters."""
    tokens = sum(len(letter.findall(text)) / length for letter, length in _WORD_LENGTHS)
    return max(1, tokens + len(_OTHER_TOKEN.findall(text)))


def _count_words(tokens: str) -> int:
    """Count the tokens that have a letter or a digit."""
    return sum(any(map(str.isalnum, token)) for token in tokens.split())
