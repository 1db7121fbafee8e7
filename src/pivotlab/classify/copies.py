"""The tasks' translations by the engine as it comes: out of English, into it, and round trips."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import pandas as pd

from pivotlab.classify.copy_quality import QUALITY, quality
from pivotlab.classify.examples import Example, read_examples, write_examples
from pivotlab.classify.layout import DRAWS, TRANSLATED, Copy
from pivotlab.classify.plan import Plan
from pivotlab.core.checkpoints import Checkpoint, find_checkpoint
from pivotlab.core.console import progress
from pivotlab.core.settings import Section
from pivotlab.mt.decoding import Decoding, Runtime
from pivotlab.mt.engine import Counts, Engine, Job, Translation
from pivotlab.mt.layout import MODELS
from pivotlab.mt.pairs import write_pairs
from pivotlab.mt.shards import Advance
from pivotlab.scoring.detector import Detector


class CopySettings(Section):
    engine: str  # one of the profile's own models, a hub id or a folder
    runtime: Runtime
    beam: Decoding
    sampling: Decoding  # for translate-train, and on the way out in a round trip

    def __post_init__(self) -> None:
        if self.beam.top_p is not None or self.sampling.top_p is None:
            raise ValueError("sampling needs top_p, and beam must not have it")


def decoding_of(way: str, beam: Decoding, sampling: Decoding) -> Decoding:
    if way in DRAWS:
        return replace(sampling, seed=sampling.seed + DRAWS.index(way))
    return sampling if way == "sampled" else beam


def find_engine(name: str, data: Path) -> Checkpoint:
    if not (data / "models").is_dir() or name not in MODELS.read(data / "models")["names"]:
        return find_checkpoint(name)
    own = find_checkpoint(str(data / "models" / name))
    return Checkpoint(name, own.folder, own.revision)


def origin_of(copy: Copy, data: Path) -> list[Example]:
    assert copy.origin
    return read_examples(copy.origin.file(data))


def size_of(data: Path, copy: Copy) -> int:
    """A measure of the work of making it."""
    assert copy.origin
    return copy.origin.file(data).stat().st_size


def by_sentence(
    engine: Engine, copy: Copy, examples: list[Example], decoding: Decoding, advance: Advance
) -> tuple[list[Example], Translation]:
    texts = [text for example in examples for text in example.fields]
    (result,) = engine.translate([Job(texts, *copy.direction)], decoding, advance)
    fields = iter(result.texts)
    return [example.with_fields(fields) for example in examples], result


def write_copy(engine: Engine, decoding: Decoding, data: Path, copy: Copy) -> Translation:
    examples = origin_of(copy, data)
    with progress(copy.name, sum(len(example.fields) for example in examples)) as bar:
        translated, result = by_sentence(engine, copy, examples, decoding, bar.update)
    write_examples(copy.file(data), translated)
    return result


def translate_tasks(settings: CopySettings, data: Path, detector: Detector) -> pd.DataFrame:
    """Fill `data/translated_tasks`, and return how often the engine copied or left the language."""
    plan, engine = Plan.read(data), Engine(find_engine(settings.engine, data), settings.runtime)
    copies, name = plan.copies("translated_tasks"), engine.checkpoint.name
    by_pairs = {copy for x in plan.adapted() if x.way == "domain" for copy in x.learns_from}
    engine.require(copy.direction for copy in copies)
    make = partial(_make, engine, settings, by_pairs, data)
    counts: dict[Copy, Counts] = {}
    for way_back in (False, True):  # a round trip comes back from its way out
        wave = [copy for copy in copies if (copy.origin in copies) == way_back]
        title = f"Translating the tasks {'back ' * way_back}with {name}"
        found = engine.fan_out(title, make, wave, partial(size_of, data))
        counts |= dict(zip(wave, found, strict=True))
    made = {"engine": name} | asdict(settings.runtime)
    rows = [quality(copy, counts[copy], detector, plan, data) | made for copy in copies]
    facts = asdict(settings) | {"revision": engine.checkpoint.revision}
    TRANSLATED.write(data / "translated_tasks", **facts)
    return pd.DataFrame(rows, columns=QUALITY)


def _make(
    engine: Engine, settings: CopySettings, by_pairs: set[Copy], data: Path, copy: Copy
) -> Counts:
    decoding = decoding_of(copy.way, settings.beam, settings.sampling)
    result = write_copy(engine, decoding, data, copy)
    if copy in by_pairs:
        write_pairs(copy.sentences(data), result.sentences)
    return result.counts
