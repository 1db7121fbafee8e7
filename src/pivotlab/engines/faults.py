"""What went wrong in translating a user's texts, with the places where it did."""

from collections import defaultdict
from collections.abc import Callable, Collection

from pivotlab.core.verdicts import ALARMING
from pivotlab.engines.jobs import Translation, TranslationCounts, TranslationJob
from pivotlab.engines.model.conventions import match_key
from pivotlab.engines.survival import has_changed_numbers, has_lost_spans, is_other_language
from pivotlab.runtime.console import log

_OF_THE_ENGINE = {  # each count, with what it is a part of
    "in_parts": ("sentences", "were too long, and translated in parts"),
    "cut": ("sentences", "were stopped at the length limit"),
    "unknown_pieces": ("pieces", "are unknown to the model"),
}
_OF_THE_TEXTS = {
    "changed_numbers": "lost or changed a number; check them",
    "broken_spans": "lost a placeholder, tag or address in the engine; check them",
    "other_language": "seem to have come back in another language",
}
_NAMED = 50  # the most places that a warning lists


class Faults:
    """Collects the faults of translations. `subject` opens each message, as in "Into de"."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._counts, self._texts, self._copies = TranslationCounts(), 0, 0
        self._places = defaultdict[str, list[str]](list)

    def add(self, job: TranslationJob, result: Translation, place: Callable[[int], str]) -> None:
        """Check a job's result. `place` names the text with an index, as in "line 3"."""
        self._counts.add(result.counts)
        self._texts += len(job.texts)
        self._copies += sum(match_key(x) == match_key(y) for x, y in result.sentences)
        for index, (text, translation) in enumerate(zip(job.texts, result.texts, strict=True)):
            counts = result.faults.get(index, TranslationCounts())
            found = {name for name, count in vars(counts).items() if count}
            if translation and not counts.failed:
                found |= _losses(text, translation, job.target)
            for fault in found:
                self._places[fault].append(place(index))

    @property
    def untranslated(self) -> str:
        """Name every place that got no translation, or return "" if there is none."""
        if not (places := dict.fromkeys(self._places["failed"])):
            return ""
        return (
            f"{self._subject}, {self._counts.failed} of {self._counts.sentences} sentences got no "
            f"translation, and stand as they were ({', '.join(places)})."
        )

    def warn(self) -> None:
        counts = vars(self._counts)
        for fault, remark in _OF_THE_TEXTS.items():
            if places := self._places[fault]:
                self._warn(f"{len(places)} of {self._texts} texts {remark}", places)
        for fault, (total, remark) in _OF_THE_ENGINE.items():
            if counts[fault]:
                found = f"{counts[fault]} of {counts[total]} {total} {remark}"
                self._warn(found, self._places[fault])
        if lost := self._counts.unknown_output:
            found = f"letters are missing: {lost} pieces of the output are unknown to the model"
            self._warn(found, self._places["unknown_output"])
        copies, sentences = self._copies - self._counts.failed, self._counts.sentences
        if 100 * copies > ALARMING * sentences:
            self._warn(f"{copies} of {sentences} sentences came back as they were")

    def _warn(self, fault: str, places: Collection[str] = ()) -> None:
        distinct = list(dict.fromkeys(places))
        where = ", ".join(distinct[:_NAMED])
        if len(distinct) > _NAMED:
            where += f" and {len(distinct) - _NAMED} more"
        log.warning("%s, %s%s", self._subject, fault, f" ({where})" if where else "")


def _losses(text: str, translation: str, target: str) -> set[str]:
    checks = {
        "changed_numbers": has_changed_numbers(text, translation),
        "broken_spans": has_lost_spans(text, translation),
        "other_language": is_other_language(translation, target),
    }
    return {fault for fault, is_found in checks.items() if is_found}
