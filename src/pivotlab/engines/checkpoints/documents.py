"""Document-level translation: a text is one model input, with `<sep>` between its lines."""

from itertools import pairwise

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
    engine.require([job.direction])
    requests = [
        Request(encode_document(family, text, job.source), job.source, job.target)
        for text in job.texts
    ]
    fitting = (request for request in requests if 0 < len(request.pieces) <= room(family))
    advance_share = by_share(len(requests), advance)
    outputs = engine.generate(fitting, decoding, advance_share)
    advance_share(1)
    return [
        _with_lines_of(text, outputs.get(request, ()), family, job.target)
        for text, request in zip(job.texts, requests, strict=True)
    ]


def _with_lines_of(text: str, output: Ids, family: Family, language: str) -> str | None:
    """Decode an output into lines, with empty ones where `text` has them. None if they differ."""
    if output[-1:] != (family.end,):
        return None
    separators = [place for place, index in enumerate(output) if index == family.separator]
    translations = [
        family.write(output[start:end], language)
        for start, end in pairwise([0, *separators, len(output)])
    ]
    lines = text.split("\n")
    if not all(translations) or len(translations) != sum(bool(line.strip()) for line in lines):
        return None
    remaining = iter(translations)
    return "\n".join(next(remaining) if line.strip() else "" for line in lines)
