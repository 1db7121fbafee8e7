"""The engine for a translation model that pivotlab runs itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict

from pivotlab.engines.checkpoints.families import Ids, open_family
from pivotlab.engines.checkpoints.shards import Request, ShardDecoder, room
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import SegmentEngine
from pivotlab.engines.jobs import Output, Segment, TranslationCounts
from pivotlab.engines.sentences import join_sentences
from pivotlab.runtime.checkpoints import Checkpoint

_LONGEST_PIECE = 16  # letters, as SentencePiece limits them


class ModelEngine(SegmentEngine):
    """A model for all its directions. It downloads and loads its weights once, on first need."""

    samples = True

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.checkpoint, self.runtime = checkpoint, runtime
        self.name, self.revision = checkpoint.name, checkpoint.revision
        self.family = open_family(checkpoint.folder, checkpoint.name)
        self.adapts = self.family.adapts
        self.generate = ShardDecoder(checkpoint, runtime, self.family)
        self._known: dict[tuple[str, str], bool] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the constructor's arguments, so that each process loads its own model."""
        return type(self), (self.checkpoint, self.runtime)

    def knows(self, source: str, target: str) -> bool:
        if (source, target) not in self._known:
            self._known[source, target] = self.family.serves(source, target)
        return self._known[source, target]

    def translate_segments(
        self, segments: Sequence[Segment], decoding: Decoding, advance: Callable[[float], object]
    ) -> Mapping[Segment, Output]:
        parts = {key: self._parts(*key) for key in {segment[:2] for segment in segments}}
        requests = {x: [Request(ids, *x[1:]) for ids in parts[x[:2]]] for x in segments}
        outputs = self.generate((x for own in requests.values() for x in own), decoding, advance)
        return {
            segment: self._output(parts[segment[:2]], [outputs[x] for x in own], segment.target)
            for segment, own in requests.items()
        }

    def start_timing(self) -> None:
        self.generate.caches = False

    def close(self) -> None:
        self.generate.close()

    def describe(self) -> dict[str, object]:
        return asdict(self.runtime)

    def _parts(self, sentence: str, language: str) -> list[Ids]:
        """Encode a sentence, halving it (at spaces, if any) until every part fits the model."""
        if len(sentence) <= _LONGEST_PIECE * room(self.family):
            pieces = self.family.encode(sentence, language)
            if len(pieces) <= room(self.family) or len(sentence) == 1:
                return [pieces] if pieces else []
        units, glue = (sentence.split(), " ") if " " in sentence else (list(sentence), "")
        halves = units[: len(units) // 2], units[len(units) // 2 :]
        return [part for half in halves for part in self._parts(glue.join(half), language)]

    def _output(self, parts: list[Ids], outputs: list[Ids], language: str) -> Output:
        family = self.family
        counts = TranslationCounts(
            in_parts=int(len(parts) > 1),
            cut=sum(ids[-1:] != (family.end,) for ids in outputs),
            pieces=sum(map(len, parts)),
            unknown_pieces=sum(ids.count(family.unknown) for ids in parts),
            unknown_output=sum(ids.count(family.unknown) for ids in outputs),
        )
        return Output(
            join_sentences([family.write(x, language) for x in outputs], language), counts
        )
