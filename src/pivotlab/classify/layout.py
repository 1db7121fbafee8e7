"""Every version of a task's text, where it comes from, and the file that holds it."""

from dataclasses import dataclass, replace
from pathlib import Path

from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import Format

TASKS = Format("tasks", 1)
TRANSLATED = Format("translated tasks", 1)
ADAPTED = Format("adapted tasks", 1)
ENCODERS = Format("encoders", 1)
CLASSIFIER = Format("classifier", 1)
PROBE = Format("probe", 1)


@dataclass(frozen=True)
class Way:
    folder: str  # under the profile's data, and named after the stage that fills it
    origin: str | None = None  # the copy that it is translated from, or ENGLISH for that original


DRAWS = ("draw-1", "draw-2", "draw-3")  # further translations of a test set, by sampling

WAYS = {
    "original": Way("tasks"),
    "official": Way("tasks"),
    "beam": Way("translated_tasks", ENGLISH),
    "sampled": Way("translated_tasks", ENGLISH),
    "beam-back": Way("translated_tasks", "beam"),
    "sampled-back": Way("translated_tasks", "sampled"),
    "vanilla": Way("translated_tasks", "original"),
    **dict.fromkeys(DRAWS, Way("translated_tasks", "original")),
    "domain": Way("adapted_tasks", "original"),
    "document": Way("adapted_tasks", "original"),
}


@dataclass(frozen=True)
class Copy:
    """A split in one language, or translated into it, out of it or through it."""

    name: str  # of the task; for `train`, of the training set, which tasks may share
    split: str
    language: str = ENGLISH
    way: str = "original"

    @property
    def folder(self) -> str:
        return WAYS[self.way].folder

    @property
    def origin(self) -> "Copy | None":
        way = WAYS[self.way].origin
        if way == ENGLISH:
            return Copy(self.name, self.split)
        return replace(self, way=way) if way else None

    @property
    def direction(self) -> tuple[str, str]:
        outward = WAYS[self.way].origin == ENGLISH
        return (ENGLISH, self.language) if outward else (self.language, ENGLISH)

    def file(self, data: Path) -> Path:
        return data / self.folder / self.name / f"{self.split}.{self.language}.{self.way}.jsonl"

    def sentences(self, data: Path) -> Path:
        """Each English sentence beside its translation, for domain adaptation."""
        return self.file(data).with_suffix(".sentences.jsonl")
