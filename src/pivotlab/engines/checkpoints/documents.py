"""Document-level translation: a text is one model input, with `<sep>` between its lines."""

from pivotlab.core.errors import PivotlabError
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.checkpoints.families import Family, Ids
from pivotlab.engines.checkpoints.shards import Request, room
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.jobs import Advance, TranslationJob, by_share


def encode_document(family: Family, text: str, language: str) -> Ids:
    """Return the subword ids of a text's non-empty lines, with `<sep>` between the lines."""
    pieces: list[int] = []
    for number, line in enumerate(filter(str.strip, text.split("\n"))):
        if number:
            assert family.separator is not None
            pieces.append(family.separator)
        pieces += family.read(line, language)
    return tuple(pieces)


def translate_documents(
    engine: ModelEngine,
    job: TranslationJob,
    decoding: Decoding,
    advance: Advance = lambda texts: None,
) -> list[str | None]:
    """Translate each text as one input, with an engine adapted to that, and restore its lines.

    The result is None for a text that is empty or too long for the model, and for an output that
    reached the length limit, has an empty line or has a different number of lines.
    """
    family = engine.family
    if family.separator is None:
        raise PivotlabError(f"{engine.checkpoint.name} was not adapted to documents")
    engine.require([(job.source, job.target)])
    requests = [
        Request(encode_document(family, text, job.source), job.source, job.target)
        for text in job.texts
    ]
    fitting = (request for request in requests if 0 < len(request.pieces) <= room(family))
    outputs = engine.generate(fitting, decoding, progressed := by_share(len(requests), advance))
    progressed(1)

    def restore(text: str, ids: Ids) -> str | None:
        stops = [place for place, index in enumerate(ids) if index == family.separator]
        spans = zip([0, *stops], [*stops, len(ids)], strict=True)
        found = [family.write(ids[start:end], job.target) for start, end in spans]
        lines = text.split("\n")
        if ids[-1:] != (family.end,) or not all(found):
            return None
        if len(found) != sum(bool(line.strip()) for line in lines):
            return None
        return "\n".join(found.pop(0) if line.strip() else "" for line in lines)

    return [restore(x, outputs.get(y, ())) for x, y in zip(job.texts, requests, strict=True)]
