"""The translation engine that both studies use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from pivotlab.core.errors import PivotlabError
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.families import Ids, open_family
from pivotlab.engines.sentences import join_sentences, split_sentences
from pivotlab.engines.shards import Advance, Request, ShardDecoder, room
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import Checkpoint, find_checkpoint
from pivotlab.runtime.jobs import run_jobs

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class TranslationJob:
    texts: Sequence[str]
    source: str
    target: str


@dataclass
class TranslationCounts:
    """Counts of a job's sentences and subwords, and of the problems met in translating them."""

    sentences: int = 0
    in_parts: int = 0  # sentences too long for the model, and so translated in parts
    cut: int = 0  # outputs stopped at the length limit, mostly because they repeat themselves
    pieces: int = 0
    unknown_pieces: int = 0


@dataclass
class Translation:
    texts: list[str] = field(default_factory=list)
    counts: TranslationCounts = field(default_factory=TranslationCounts)
    sentences: list[tuple[str, str]] = field(default_factory=list)  # (source, translation) pairs


class _Sentence(NamedTuple):
    text: str
    parts: list[Ids]  # a single part, unless the sentence is too long for the model


_Text = list[list[_Sentence]]  # the sentences of each line


class Engine:
    """A translation model for all its directions. It loads its weights once, on first need."""

    passes = 1  # model passes needed to translate one sentence in one direction
    setting = ""  # a remedy's hyperparameter value, as the result tables show it

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.checkpoint = checkpoint
        self.runtime = runtime
        self.family = open_family(checkpoint.folder, checkpoint.name)
        self.generate = ShardDecoder(checkpoint, runtime, self.family)
        self._served: dict[tuple[str, str], bool] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the constructor's arguments, so that each process loads its own model."""
        return type(self), (self.checkpoint, self.runtime)

    def fan_out(
        self, title: str, function: Callable[[T], R], items: Sequence[T], size: Callable[[T], float]
    ) -> list[R]:
        """Run `function` on each item in parallel jobs, as far as memory holds the model."""
        limit = hardware.room_for(self.checkpoint.folder, copies=2)
        return run_jobs(title, function, items, size, model=True, cpu_limit=limit)

    def serves(self, source: str, target: str) -> bool:
        """Return whether the model has the language tags or the prompt for a direction."""
        if (source, target) not in self._served:
            self._served[source, target] = self.family.serves(source, target)
        return self._served[source, target]

    def require(self, directions: Iterable[tuple[str, str]]) -> None:
        """Raise an error, before any translation, if the model lacks one of the directions."""
        if missing := [f"{s}-{t}" for s, t in sorted(set(directions)) if not self.serves(s, t)]:
            raise PivotlabError(f"{self.checkpoint.name} does not translate {', '.join(missing)}")

    def translate(
        self,
        jobs: Sequence[TranslationJob],
        decoding: Decoding,
        advance: Advance = lambda texts: None,
    ) -> list[Translation]:
        """Translate the jobs together, so that batches span directions.

        `advance` is called with progress increments, which add up to the number of texts.
        """
        self.require((job.source, job.target) for job in jobs)
        distinct = {(text, job.source) for job in jobs for text in job.texts}
        prepared = {key: self._prepare(*key, decoding.splitter) for key in distinct}
        requests = {
            Request(part, job.source, job.target)
            for job in jobs
            for text in job.texts
            for line in prepared[text, job.source]
            for sentence in line
            for part in sentence.parts
        }
        outputs = self.generate(requests, decoding, sum(len(job.texts) for job in jobs), advance)

        def assemble(job: TranslationJob) -> Translation:
            result = Translation()

            def translated(sentence: _Sentence) -> str:
                ids = [outputs[Request(part, job.source, job.target)] for part in sentence.parts]
                self._count(result.counts, sentence.parts, ids)
                text = join_sentences([self.family.write(x, job.target) for x in ids], job.target)
                result.sentences.append((sentence.text, text))
                return text

            for text in job.texts:
                lines = (list(map(translated, line)) for line in prepared[text, job.source])
                result.texts.append("\n".join(join_sentences(x, job.target) for x in lines))
            return result

        return [assemble(job) for job in jobs]

    def _prepare(self, text: str, language: str, splitter: str | None) -> _Text:
        lines = (" ".join(line.split()) for line in text.split("\n"))
        split = (split_sentences(x, language, splitter) if splitter else [x] for x in lines)
        return [
            [_Sentence(x, parts) for x in line if (parts := self._parts(x, language))]
            for line in split
        ]

    def _parts(self, sentence: str, language: str) -> list[Ids]:
        """Encode a sentence, halving it (at spaces, if any) until every part fits the model."""
        pieces = self.family.encode(sentence, language)
        if len(pieces) <= room(self.family) or len(sentence) == 1:
            return [pieces] if pieces else []
        units, glue = (sentence.split(), " ") if " " in sentence else (list(sentence), "")
        halves = units[: len(units) // 2], units[len(units) // 2 :]
        return [part for half in halves for part in self._parts(glue.join(half), language)]

    def _count(self, counts: TranslationCounts, parts: list[Ids], outputs: list[Ids]) -> None:
        pieces = [piece for part in parts for piece in part]
        counts.sentences += 1
        counts.in_parts += len(parts) > 1
        counts.cut += sum(ids[-1:] != (self.family.end,) for ids in outputs)
        counts.pieces += len(pieces)
        counts.unknown_pieces += pieces.count(self.family.unknown)


def require_directions(name: str, directions: Iterable[tuple[str, str]]) -> None:
    """Check that a model supports the directions, without downloading its weights."""
    Engine(find_checkpoint(name, weights=False), Runtime()).require(directions)
