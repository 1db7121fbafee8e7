"""The interface of all translation engines: texts and two languages in, texts out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import parse_tag
from pivotlab.core.varieties import any_language, without_region
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.jobs import (
    Advance,
    Direction,
    Output,
    Segment,
    Translation,
    TranslationJob,
    by_share,
)
from pivotlab.engines.missing import MissingTranslationsError
from pivotlab.engines.segmenting import SegmentedJob


class Engine(ABC):
    """A way to translate, with a statement of what it can do."""

    name: str  # as the user gave it, and as result tables show it
    revision: str  # changes whenever the translations may

    samples = False  # whether it can draw translations by nucleus sampling
    adapts = False  # whether it has weights that can be fine-tuned
    is_fixed = False  # whether it only looks whole texts up, and so cannot translate new ones

    passes = 1  # model passes needed to translate one sentence in one direction
    setting = ""  # a remedy's hyperparameter value, as the result tables show it
    recalled_seconds = 0.0  # what the segments that came from the work cache once took

    opened_from: Path | None = None  # its engine file, or its model's folder if that is local

    @abstractmethod
    def knows(self, source: str, target: str) -> bool:
        """Say whether the engine translates between two different languages."""

    @abstractmethod
    def translate(
        self,
        jobs: Sequence[TranslationJob],
        decoding: Decoding,
        advance: Advance = lambda texts: None,
    ) -> list[Translation]:
        """Translate the jobs. `advance` gets increments that add up to the number of texts."""

    def serves(self, source: str, target: str) -> bool:
        """Say whether a direction can be asked for. Between regions, texts stay as they are."""
        return is_same_language(source, target) or self.knows(source, target)

    def files(self) -> list[Path]:
        """Return the user's files and folders that the engine reads, in any direction."""
        return [self.opened_from] if self.opened_from else []

    def route(self, source: str, target: str) -> "Engine":
        """Return the engine that does the work in one direction."""
        return self

    def engines_for(self, directions: Iterable[Direction]) -> list["Engine"]:
        """Return the distinct engines that do the work in these directions."""
        needed = (pair for pair in directions if not is_same_language(*pair))
        return list(dict.fromkeys(self.route(*pair) for pair in needed))

    def uses_saved(self, directions: Iterable[Direction]) -> bool:
        """Say whether any of the directions is looked up, and so may lack translations."""
        return any(engine.is_fixed for engine in self.engines_for(directions))

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        """Raise an error, before any translation, if the engine cannot do what is asked."""
        directions = sorted(set(directions))
        if missing := [pair for pair in directions if not self.serves(*pair)]:
            listed = ", ".join(map("-".join, missing))
            raise PivotlabError(f"{self.name} does not translate {listed}{self._hint(missing[0])}")
        if sampling and not self.samples:
            raise PivotlabError(f"{self.name} cannot sample translations")

    def require_saved(
        self, job: TranslationJob, decoding: Decoding, then_into: str | None = None
    ) -> None:
        """Raise a `MissingTranslationsError` if saved translations lack any of a job's texts.

        No model, server or command is run. With `then_into`, the job is the first leg of a round
        trip or a pivot, and the second leg is checked once the first is complete.
        """
        if not self.uses_saved([job.direction]):
            return
        (result,) = self.translate([job], decoding)
        if then_into:
            self.require_saved(TranslationJob(result.texts, job.target, then_into), decoding)

    def missing(self, job: TranslationJob, decoding: Decoding) -> dict[Segment, Path]:
        """Return the texts that a fixed engine lacks, each with the file that should list it."""
        try:
            self.require_saved(job, decoding)
        except MissingTranslationsError as error:
            return error.texts
        return {}

    def start_timing(self) -> None:  # noqa: B027
        """Make the time of later translations, plus `recalled_seconds`, that of new text."""

    def close(self) -> None:  # noqa: B027
        """Free the memory of any loaded model. The engine stays usable."""

    def describe(self) -> dict[str, object]:
        """Return what a manifest records about how the engine runs."""
        return {}

    def _hint(self, direction: Direction) -> str:
        """Say so if a direction is lacking only because of its script."""
        plain = [tag.code if (tag := parse_tag(x)) else any_language(x) for x in direction]
        if plain == list(direction) or not self.serves(*plain):
            return ""
        return f". It has {'-'.join(plain)}, but not in that script"


class SegmentEngine(Engine):
    """An engine that does the translating itself, one segment at a time.

    Splitting texts into sentences, protecting spans and counting faults happen here, for all kinds.
    """

    splits = True  # whether it wants single sentences, if the decoding settings name a splitter

    @abstractmethod
    def translate_segments(
        self, segments: Sequence[Segment], decoding: Decoding, advance: Callable[[float], object]
    ) -> Mapping[Segment, Output]:
        """Translate distinct segments. Call `advance` with each further share that is done."""

    def translate(
        self,
        jobs: Sequence[TranslationJob],
        decoding: Decoding,
        advance: Advance = lambda texts: None,
    ) -> list[Translation]:
        """Translate the jobs together, so that batches span directions."""
        self.require((job.direction for job in jobs), sampling=decoding.top_p is not None)
        progressed = by_share(sum(len(job.texts) for job in jobs), advance)
        parts = [self._segmented(job, decoding) for job in jobs]
        outputs: dict[Segment, Output] = {}
        # A sentence whose protected spans do not come back is asked for again, in pieces.
        while wanted := list(dict.fromkeys(x for job in parts for x in job.wanted(outputs))):
            report = (lambda more: None) if outputs else progressed
            outputs.update(self.translate_segments(wanted, decoding, report))
        progressed(1)
        return [job.assembled(outputs) for job in parts]

    def _segmented(self, job: TranslationJob, decoding: Decoding) -> SegmentedJob:
        splitter = decoding.splitter if self.splits else None
        untouched = is_same_language(job.source, job.target)
        return SegmentedJob(job, splitter, decoding.protect, self.is_fixed, untouched)


def is_same_language(source: str, target: str) -> bool:
    """Say whether two different tags, such as en-GB and en, differ only in their region."""
    return source != target and without_region(source) == without_region(target)
