"""Warnings about what went wrong in translating a user's texts, with the places where it did."""

from collections import defaultdict
from collections.abc import Callable

from pivotlab.core.thresholds import ALARMING
from pivotlab.corpus.cleaning import match_key
from pivotlab.engines.jobs import Translation, TranslationCounts
from pivotlab.runtime.console import log

_FAULTS = {  # each count, with what it is a part of
    "failed": ("sentences", "got no translation, and stand as they were"),
    "broken_spans": ("sentences", "lost a placeholder, tag or address in the engine; check them"),
    "in_parts": ("sentences", "were too long, and translated in parts"),
    "cut": ("sentences", "were stopped at the length limit"),
    "unknown_pieces": ("pieces", "are unknown to the model"),
}
_NAMED = 50  # the most places that a warning lists


class Faults:
    def __init__(self) -> None:
        self._counts, self._copies = TranslationCounts(), 0
        self._places = defaultdict[str, dict[str, None]](dict)

    def add(self, result: Translation, place: Callable[[int], str]) -> None:
        """Count a translation's faults. `place` names the text with an index, as in "line 3"."""
        self._counts.add(result.counts)
        self._copies += sum(match_key(x) == match_key(y) for x, y in result.sentences)
        for index, counts in result.faults.items():
            for fault in (name for name, count in vars(counts).items() if count):
                self._places[fault][place(index)] = None

    def warn(self, target: str) -> None:
        counts = vars(self._counts)
        for fault, (total, remark) in _FAULTS.items():
            if counts[fault]:
                found = f"{counts[fault]} of {counts[total]} {total} {remark}"
                log.warning("Into %s, %s%s", target, found, self._where(fault))
        if lost := self._counts.unknown_output:
            log.warning(
                "Into %s, letters are missing: %d pieces of the output are unknown to the model%s",
                *(target, lost, self._where("unknown_output")),
            )
        if 100 * (copies := self._copies - self._counts.failed) > ALARMING * counts["sentences"]:
            log.warning(
                "Into %s, %d of %d sentences came back as they were",
                target,
                copies,
                counts["sentences"],
            )

    def _where(self, fault: str) -> str:
        places = list(self._places[fault])
        more = f" and {len(places) - _NAMED} more" * (len(places) > _NAMED)
        return f" ({', '.join(places[:_NAMED])}{more})" * bool(places)
