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
MIN_ACCURACY = 80.0  # the percentage of a language's references that a detector must recognise


@dataclass(frozen=True)
class Detector:
    """A language identifier, with the languages on whose references it proved reliable."""

    identifier: Identifier
    reliable: Collection[str]
    min_accuracy: float = MIN_ACCURACY

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = DETECTOR.read(folder)
        identifier = FastText(folder / WEIGHTS, manifest["lowercase"])
        return cls(identifier, manifest["reliable"], manifest["min_accuracy"])

    def is_reliable(self, language: str) -> bool:
        return find_group(language, self.reliable) in self.reliable

    def off_target(
        self, texts: Sequence[str], language: str, genuine: Sequence[str] = ()
    ) -> float | None:
        """Return the percentage of texts not in `language`, or None if it cannot be measured.

        If the texts are from another domain than the references, pass as `genuine` some texts of
        that domain that are known to be in `language`. The identifier must recognise those too.
        """
        if not texts or not self.is_reliable(language):
            return None
        if genuine and self.identifier.share_in(genuine, language) < self.min_accuracy:
            return None
        return 100 - self.identifier.share_in(texts, language)
