"""The engine for a translation model that pivotlab runs itself."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache
from itertools import chain

from pivotlab.engines.checkpoints.families import Ids, open_family
from pivotlab.engines.checkpoints.shards import Request, ShardDecoder, room
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import SegmentEngine
from pivotlab.engines.jobs import AdvanceShare, Output, Segment, TranslationCounts
from pivotlab.engines.text.sentences import join_sentences
from pivotlab.runtime.checkpoints import Checkpoint

_LONGEST_PIECE = 16  # the most letters that SentencePiece puts into one subword


class ModelEngine(SegmentEngine):
    """A model for all its directions. It downloads and loads its weights once, on first need."""

    samples = True

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.checkpoint = checkpoint
        self.runtime = runtime
        self.name = checkpoint.name
        self.revision = checkpoint.revision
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
        self, segments: Sequence[Segment], decoding: Decoding, advance: AdvanceShare
    ) -> Mapping[Segment, Output]:
        encode = cache(self._parts)  # a sentence often goes into many targets
        requests = {
            segment: [
                Request(pieces, segment.source, segment.target)
                for pieces in encode(segment.text, segment.source)
            ]
            for segment in segments
        }
        outputs = self.generate(chain.from_iterable(requests.values()), decoding, advance)
        return {
            segment: self._output(
                [request.pieces for request in parts],
                [outputs[request] for request in parts],
                segment.target,
            )
            for segment, parts in requests.items()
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
        first, second = _halves(sentence)
        return self._parts(first, language) + self._parts(second, language)

    def _output(self, parts: list[Ids], outputs: list[Ids], language: str) -> Output:
        family = self.family
        counts = TranslationCounts(
            in_parts=int(len(parts) > 1),
            cut=sum(ids[-1:] != (family.end,) for ids in outputs),
            pieces=sum(map(len, parts)),
            unknown_pieces=sum(ids.count(family.unknown) for ids in parts),
            unknown_output=sum(ids.count(family.unknown) for ids in outputs),
        )
        texts = [family.write(ids, language) for ids in outputs]
        return Output(join_sentences(texts, language), counts)


def _halves(sentence: str) -> tuple[str, str]:
    if " " not in sentence:
        middle = len(sentence) // 2
        return sentence[:middle], sentence[middle:]
    words = sentence.split()
    middle = len(words) // 2
    return " ".join(words[:middle]), " ".join(words[middle:])
