"""What goes into a translation engine, and what comes out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Advance = Callable[[int], object]  # takes a further number of texts that are done
AdvanceShare = Callable[[float], object]  # takes a further share of the work that is done
Direction = tuple[str, str]  # the source and the target language


def by_share(texts: int, advance: Advance) -> AdvanceShare:
    """Return a function that takes further shares of the work, and reports them as whole texts."""
    share_done = 0.0
    reported = 0

    def advance_share(share: float) -> None:
        nonlocal share_done, reported
        share_done = min(1, share_done + share)
        done = int(texts * share_done)
        advance(done - reported)
        reported = done

    return advance_share


@dataclass(frozen=True)
class TranslationJob:
    """Texts to translate in one direction."""

    texts: Sequence[str]
    source: str
    target: str

    @property
    def direction(self) -> Direction:
        return self.source, self.target


@dataclass
class TranslationCounts:
    """Counts of a job's sentences and subwords, and of the problems met in translating them."""

    sentences: int = 0
    in_parts: int = 0  # sentences too long for the model, and so translated in parts
    cut: int = 0  # outputs stopped at the length limit, mostly because they repeat themselves
    pieces: int = 0  # subwords of the source
    unknown_pieces: int = 0  # subwords of the source that the model reads as <unk>
    unknown_output: int = 0  # subwords of the output that are <unk>
    failed: int = 0  # sentences for which the engine gave no translation
    broken_spans: int = 0  # sentences from which the engine lost a protected span

    @property
    def has_faults(self) -> bool:
        return self != TranslationCounts(sentences=self.sentences, pieces=self.pieces)

    def add(self, other: "TranslationCounts") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)


@dataclass
class Translation:
    """The result of a job: a translation for each text, and what went wrong on the way."""

    texts: list[str] = field(default_factory=list)
    counts: TranslationCounts = field(default_factory=TranslationCounts)
    sentences: list[tuple[str, str]] = field(default_factory=list)  # (source, translation) pairs
    faults: dict[int, TranslationCounts] = field(default_factory=dict)  # by the index of a text


class Segment(NamedTuple):
    """The unit that an engine translates, usually a sentence."""

    text: str
    source: str
    target: str


@dataclass(frozen=True)
class Output:
    """An engine's answer for one segment. The text is empty if it has none."""

    text: str
    counts: TranslationCounts = field(default_factory=TranslationCounts)
