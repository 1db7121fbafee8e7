"""What went wrong in translating a user's texts, with the places where it did."""

from collections import defaultdict
from collections.abc import Callable, Collection

from pivotlab.core.cells import first_few
from pivotlab.core.verdicts import ALARMING
from pivotlab.engines.jobs import Translation, TranslationCounts, TranslationJob
from pivotlab.engines.model.conventions import match_key
from pivotlab.engines.text.survival import has_changed_numbers, has_lost_spans, is_other_language
from pivotlab.runtime.console import log

# Faults that are found by comparing a text with its translation, and what a warning says of them.
_LOSSES = {
    "changed_numbers": "lost or changed a number; check them",
    "broken_spans": "lost a placeholder, tag or address in the engine; check them",
    "other_language": "seem to have come back in another language",
}
_MOST_PLACES = 50  # that one warning lists


class Faults:
    """Collects the faults of translations. `subject` opens each message, as in "Into de"."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._counts = TranslationCounts()
        self._texts = 0
        self._copies = 0  # sentences that came back unchanged
        self._places = defaultdict[str, list[str]](list)  # by the name of a fault

    def add(self, job: TranslationJob, result: Translation, place: Callable[[int], str]) -> None:
        """Check a job's result. `place` names the text with an index, as in "line 3"."""
        self._counts.add(result.counts)
        self._texts += len(job.texts)
        for sentence, translation in result.sentences:
            if match_key(sentence) == match_key(translation):
                self._copies += 1
        for index, (text, translation) in enumerate(zip(job.texts, result.texts, strict=True)):
            counts = result.faults.get(index, TranslationCounts())
            found = {name for name, count in vars(counts).items() if count}
            if translation and not counts.failed:
                found |= _losses(text, translation, job.target)
            for fault in found:
                self._places[fault].append(place(index))

    def merge(self, other: "Faults") -> None:
        """Add the faults that were collected elsewhere, as in a parallel job."""
        self._counts.add(other._counts)
        self._texts += other._texts
        self._copies += other._copies
        for fault, places in other._places.items():
            self._places[fault] += places

    @property
    def untranslated(self) -> str:
        """Name every place that got no translation, or return "" if there is none."""
        places = dict.fromkeys(self._places["failed"])
        if not places:
            return ""
        return (
            f"{self._subject}, {self._counts.failed} of {self._counts.sentences} sentences got no "
            f"translation, and stand as they were ({', '.join(places)})."
        )

    def warn(self) -> None:
        counts, places = self._counts, self._places
        for fault, remark in _LOSSES.items():
            if places[fault]:
                self._warn(f"{len(places[fault])} of {self._texts} texts {remark}", places[fault])
        if counts.in_parts:
            self._warn(
                f"{counts.in_parts} of {counts.sentences} sentences were too long, "
                "and translated in parts",
                places["in_parts"],
            )
        if counts.cut:
            self._warn(
                f"{counts.cut} of {counts.sentences} sentences were stopped at the length limit",
                places["cut"],
            )
        if counts.unknown_pieces:
            self._warn(
                f"{counts.unknown_pieces} of {counts.pieces} subwords are unknown to the model",
                places["unknown_pieces"],
            )
        if counts.unknown_output:
            self._warn(
                f"letters are missing: the model wrote <unk> for {counts.unknown_output} subwords",
                places["unknown_output"],
            )
        copies = self._copies - counts.failed
        if 100 * copies > ALARMING * counts.sentences:
            self._warn(f"{copies} of {counts.sentences} sentences came back as they were")

    def _warn(self, fault: str, places: Collection[str] = ()) -> None:
        message = f"{self._subject}, {fault}"
        if places:
            message += f" ({first_few(list(dict.fromkeys(places)), _MOST_PLACES)})"
        log.warning("%s", message)


def _losses(text: str, translation: str, target: str) -> set[str]:
    found = set()
    if has_changed_numbers(text, translation):
        found.add("changed_numbers")
    if has_lost_spans(text, translation):
        found.add("broken_spans")
    if is_other_language(translation, target):
        found.add("other_language")
    return found
