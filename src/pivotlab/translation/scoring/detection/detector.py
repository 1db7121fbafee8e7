"""Measure the off-target rate: the percentage of translations that are in the wrong language."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pivotlab.core.manifests import Format
from pivotlab.core.varieties import find_group
from pivotlab.translation.scoring.detection.identifiers import FastText, Identifier

DETECTOR = Format("detector", 1)
WEIGHTS = "detector.bin"
MIN_ACCURACY = 80.0  # percent


@dataclass(frozen=True)
class Detector:
    """A language identifier, with the languages on whose references it proved reliable."""

    identifier: Identifier
    reliable: Collection[str]
    min_accuracy: float = MIN_ACCURACY

    @classmethod
    def read(cls, folder: Path) -> Self:
        facts = DETECTOR.read(folder)
        identifier = FastText(folder / WEIGHTS, facts["lowercase"])
        return cls(identifier, facts["reliable"], facts["min_accuracy"])

    def off_target(
        self, texts: Sequence[str], language: str, genuine: Sequence[str] = ()
    ) -> float | None:
        """Return the percentage of texts not in `language`, or None if it cannot be measured.

        For another domain than the references', pass `genuine` texts in `language` from that
        domain. The identifier must then reach `min_accuracy` on them too.
        """
        if find_group(language, self.reliable) not in self.reliable or not texts:
            return None
        if genuine and self.identifier.share_in(genuine, language) < self.min_accuracy:
            return None
        return 100 - self.identifier.share_in(texts, language)
