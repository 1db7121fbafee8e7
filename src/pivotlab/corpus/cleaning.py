"""Tokenise, filter and deduplicate sentence pairs, and draw a uniform sample of them."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Set
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import regex

from pivotlab.core.languages import ENGLISH
from pivotlab.core.varieties import is_unspaced
from pivotlab.corpus.conventions import Convention, in_study_script, tokenise
from pivotlab.corpus.layout import sides
from pivotlab.corpus.shortlist import RankedPair, Stream, in_seeded_order, pair_hash
from pivotlab.runtime.local import map_ahead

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


class _Letters(dict[int, int | None]):
    """A table for `str.translate` that deletes everything but letters, marks and numbers."""

    def __missing__(self, code: int) -> int | None:
        return self.setdefault(code, code if unicodedata.category(chr(code))[0] in "LMN" else None)


_LETTERS = _Letters()


def match_key(text: str) -> str:
    """Return a key for matching sentences regardless of case, spacing and punctuation."""
    return unicodedata.normalize("NFKC", text).casefold().translate(_LETTERS)


@dataclass
class Tally:
    """Counts of the pairs read, dropped and kept, and of each source's pairs and words."""

    counts: Counter[str] = field(default_factory=Counter)
    sources: dict[int, Counter[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Cleaner:
    language: str
    length_ratio: float | None
    held_out: Set[str]  # the `match_key` of each validation and test sentence, on either side
    seed: int
    convention: Convention = "moses"
    tokenised: Set[int] = frozenset()  # indices of the sources that are already tokenised

    def sample(self, read: Callable[[], Stream], quota: int, out: Path, workers: int = 1) -> Tally:
        """Clean pairs in a seeded random order, and write up to `quota` distinct ones to `out`."""
        tally = Tally(Counter(dict.fromkeys(("read", *REMOVALS, "pairs"), 0)))
        counts, seen = tally.counts, set()
        scratch = out / "shortlist.sqlite"
        with ExitStack() as stack:
            stack.callback(scratch.unlink, missing_ok=True)
            files = [
                stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))
                for path in sides(out, self.language)
            ]
            order = in_seeded_order(lambda: _counted(read, tally), self.seed, 2 * quota, scratch)
            stack.enter_context(closing(order))
            chunks = iter(lambda: list(islice(order, min(quota, 2000))), [])
            judged = stack.enter_context(closing(map_ahead(self._judge, chunks, workers)))
            for fault, pair in chain.from_iterable(judged):
                key = pair_hash(pair.english, pair.other, 0)
                if fault or key in seen:
                    counts[fault or "duplicate"] += pair.copies
                    continue
                seen.add(key)
                counts.update(pairs=1, duplicate=pair.copies - 1)
                files[0].write(pair.english + "\n")
                files[1].write(pair.other + "\n")
                tally.sources[pair.source].update(
                    pairs=1, english_words=_words(pair.english), words=_words(pair.other)
                )
                if counts["pairs"] == quota:
                    break
        counts["read"] = sum(source["read"] for source in tally.sources.values())
        counts["over_quota"] = counts["read"] - sum(counts[x] for x in (*REMOVALS, "pairs"))
        return tally

    def _judge(self, chunk: list[RankedPair]) -> list[tuple[str | None, RankedPair]]:
        """Tokenise each pair, and return it with the reason for dropping it (None to keep it)."""
        pairs = [x if x.source in self.tokenised else self._tokenise(x) for x in chunk]
        return [(self._fault(pair.english, pair.other), pair) for pair in pairs]

    def _tokenise(self, pair: RankedPair) -> RankedPair:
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


def _counted(read: Callable[[], Stream], tally: Tally) -> Iterator[tuple[int, str, str]]:
    sizes: Counter[int] = Counter()
    for row in read():
        sizes[row[0]] += 1
        yield row
    for source, size in sizes.items():
        tally.sources.setdefault(source, Counter(read=size))


def _estimated_tokens(text: str) -> float:
    """Estimate the tokens of a text that has no spaces between its words, from its letters."""
    tokens = sum(len(run.findall(text)) / length for run, length in _WORD_LENGTHS)
    return max(1, tokens + len(_OTHER_TOKEN.findall(text)))


def _words(tokens: str) -> int:
    return sum(any(map(str.isalnum, token)) for token in tokens.split())
