"""Find the traces that a missing or faulty processing step leaves in a file's text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pivotlab.engines.model.conventions import unescape

# The marks of BPE, Moses, SentencePiece, byte-level BPE and WordPiece.
_SUBWORD_MARK = re.compile(r"@@(?: |$)|\w @-@ \w|▁| Ġ\w+ Ġ|\w ##\w")
# The Indic full stop is left out, because careful writers often put a space before it.
_STOPS = (".", "。", "۔", "።")
_SPACED_STOP = re.compile(rf"[^\s.] +[{''.join(_STOPS)}]\s*$")
_FEWEST_STOPS = 2  # one spaced full stop is a typing error
# Windows-1252 differs from Latin-1 in these letters, and programs mix the two.
_AS_LATIN_1 = {
    ord(letter): byte
    for byte in range(0x80, 0xA0)
    for letter in bytes([byte]).decode("cp1252", "ignore")
}
# The first two bytes of a letter in UTF-8, as those encodings show them.
_TWO_BYTES = re.compile(f"[\xc2-\xf4][\x80-\xbf{''.join(map(chr, _AS_LATIN_1))}]")


@dataclass(frozen=True)
class Trace:
    """A kind of damage to a text, with a function that finds the lines that show it."""

    cause: str  # follows the file's name in a sentence
    remedy: str
    find: Callable[[Sequence[str]], list[int]]  # returns the numbers of the lines, from 1


@dataclass(frozen=True)
class Doubt:
    """A reason to think that a file is not what its owner meant to give."""

    cause: str
    remedy: str
    lines: list[int]

    def describe(self, name: object) -> str:
        where = f"line {self.lines[0]}"
        if len(self.lines) > 1:
            where = f"{len(self.lines):,} lines, the first at {where}"
        return f"{name} {self.cause} ({where}). {self.remedy}"


def _lines_with(has_trace: Callable[[str], object]) -> Callable[[Sequence[str]], list[int]]:
    return lambda lines: [number for number, line in enumerate(lines, 1) if has_trace(line)]


def _spaced_stops(lines: Sequence[str]) -> list[int]:
    """Return the lines with a space before their full stop, if most full stops have one."""
    stops = [number for number, line in enumerate(lines, 1) if line.rstrip().endswith(_STOPS)]
    spaced = [number for number in stops if _SPACED_STOP.search(lines[number - 1][-20:])]
    if len(spaced) >= _FEWEST_STOPS and len(spaced) > len(stops) / 2:
        return spaced
    return []


def _has_subword_mark(line: str) -> bool:
    has_sign = "@" in line or "▁" in line or "Ġ" in line or "#" in line  # far faster to rule out
    return has_sign and bool(_SUBWORD_MARK.search(line))


def _is_mojibake(line: str) -> bool:
    """Say whether a line's letters, taken as bytes, spell other text in UTF-8."""
    if not _TWO_BYTES.search(line):
        return False
    try:
        line.translate(_AS_LATIN_1).encode("latin-1").decode("utf-8")
    except UnicodeError:
        return False
    return True


SUBWORD_MARKS = Trace(
    "has subword marks such as @@ or ▁",
    "Join the pieces into words",
    _lines_with(_has_subword_mark),
)
MOJIBAKE = Trace(
    "has mojibake, such as Ã¤ for ä",
    "Some program read its UTF-8 in another encoding, so write the file again",
    _lines_with(_is_mojibake),
)
CONTROL_CODES = Trace(
    "has NUL characters or a terminal's colour codes",
    "Remove them or, if the file is UTF-16, save it as UTF-8",
    _lines_with(re.compile(r"[\x00\x1b]").search),
)
TOKENISED = Trace(
    "seems to be tokenised: most full stops have a space before them",
    "Detokenise it",
    _spaced_stops,
)
ENTITIES = Trace(
    "has HTML entities such as &amp;",
    "Decode them",
    _lines_with(lambda line: unescape(line) != line),
)


def find_traces(lines: Sequence[str], traces: Sequence[Trace]) -> list[Doubt]:
    doubts = []
    for trace in traces:
        numbers = trace.find(lines)
        if numbers:
            doubts.append(Doubt(trace.cause, trace.remedy, numbers))
    return doubts
