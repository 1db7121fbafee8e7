"""The rate of output in the wrong language."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pivotlab.core.manifests import Format
from pivotlab.scoring.detection.identifiers import FastText, Identifier

DETECTOR = Format("detector", 1)
WEIGHTS = "detector.bin"
MIN_ACCURACY = 80.0  # percent


@dataclass(frozen=True)
class Detector:
    """An identifier, and the languages on whose references it proved reliable."""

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
        """The percentage of texts that are not in `language`, or None if it cannot tell.

        For texts unlike the references, give `genuine` ones of their kind to check it on.
        """
        if language not in self.reliable or not texts:
            return None
        if genuine and self.identifier.share_in(genuine, language) < self.min_accuracy:
            return None
        return 100 - self.identifier.share_in(texts, language)
