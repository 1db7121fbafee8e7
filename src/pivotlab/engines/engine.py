"""The interface of all translation engines: texts and two languages in, texts out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import parse_tag
from pivotlab.core.varieties import any_language, without_region
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.jobs import (
    Advance,
    AdvanceShare,
    Direction,
    Output,
    Segment,
    Translation,
    TranslationJob,
    by_share,
)
from pivotlab.engines.text.segmenting import SegmentedJob


class Engine(ABC):
    """Anything that translates. Its attributes say what else it can do."""

    name: str  # as the user gave it, and as result tables show it
    revision: str  # changes whenever the translations may

    samples = False  # whether it can draw translations by nucleus sampling
    adapts = False  # whether it has weights that can be fine-tuned
    is_saved = False  # whether it looks whole texts up in a table, and cannot translate new ones

    passes = 1  # model passes needed to translate one sentence in one direction
    setting = ""  # a remedy's hyperparameter value, as the result tables show it
    recalled_seconds = 0.0  # the time once spent on the segments that came from the work cache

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
        """Say whether a direction can be asked for.

        That includes two regions of one language, between which texts stay as they are.
        """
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
        """Say whether any of the directions is looked up in a table of saved translations."""
        return any(engine.is_saved for engine in self.engines_for(directions))

    def require(self, directions: Iterable[Direction], sampling: bool = False) -> None:
        """Raise an error, before any translation, if the engine cannot do what is asked."""
        directions = sorted(set(directions))
        unserved = [pair for pair in directions if not self.serves(*pair)]
        if unserved:
            listed = ", ".join(f"{source}-{target}" for source, target in unserved)
            hint = self._script_hint(unserved[0])
            raise PivotlabError(f"{self.name} does not translate {listed}{hint}")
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

    def start_timing(self) -> None:  # noqa: B027
        """Prepare to be timed as if all text were new.

        A model bypasses the work cache from here on. Other engines, whose requests may cost money,
        keep using it, and add the time that it saves to `recalled_seconds`.
        """

    def close(self) -> None:  # noqa: B027
        """Free the memory of any loaded model. The engine stays usable."""

    def describe(self) -> dict[str, object]:
        """Return what a manifest records about how the engine runs."""
        return {}

    def _script_hint(self, direction: Direction) -> str:
        """Return an addition to the error if the engine has the languages, but not their script."""
        source, target = map(_without_script, direction)
        if (source, target) == direction or not self.serves(source, target):
            return ""
        return f". It has {source}-{target}, but not in that script"


class SegmentEngine(Engine):
    """An engine that does the translating itself, one segment at a time.

    Splitting texts into sentences, protecting spans and counting faults happen here, for all kinds.
    """

    splits = True  # whether it wants single sentences, if the decoding settings name a splitter

    @abstractmethod
    def translate_segments(
        self, segments: Sequence[Segment], decoding: Decoding, advance: AdvanceShare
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
        advance_share = by_share(sum(len(job.texts) for job in jobs), advance)
        segmented = [self._segmented(job, decoding) for job in jobs]
        outputs: dict[Segment, Output] = {}
        # A sentence that loses a protected span is asked for again, in pieces, in a second pass.
        while wanted := _wanted(segmented, outputs):
            outputs.update(self.translate_segments(wanted, decoding, advance_share))
        advance_share(1)
        return [job.assembled(outputs) for job in segmented]

    def _segmented(self, job: TranslationJob, decoding: Decoding) -> SegmentedJob:
        return SegmentedJob(
            job,
            splitter=decoding.splitter if self.splits else None,
            protect=decoding.protect,
            whole=self.is_saved,
            untouched=is_same_language(job.source, job.target),
        )


def _wanted(jobs: Iterable[SegmentedJob], outputs: Mapping[Segment, Output]) -> list[Segment]:
    """Return the distinct segments that the jobs still need."""
    return list(dict.fromkeys(segment for job in jobs for segment in job.wanted(outputs)))


def _without_script(language: str) -> str:
    tag = parse_tag(language)
    return tag.code if tag else any_language(language)


def is_same_language(source: str, target: str) -> bool:
    """Say whether two different tags, such as en-GB and en, differ only in their region."""
    return source != target and without_region(source) == without_region(target)
