"""Shared code of the decoding benchmarks: the sentences, pivotlab's speed, and its quality."""

import argparse
import time
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path
from statistics import fmean

import large_model
from harness import ON_GPU, flores

from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding, from_options
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.layout import MODELS
from pivotlab.engines.model.shortlist import read_shortlists
from pivotlab.engines.spreading import spread
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.scoring.metrics.chrf import Chrf

BEAM, LENGTH = 5, 32
LINES, _LANGUAGES = (1000, ("en", "de")) if ON_GPU else (24, ("en", "de", "ru", "hi"))
# An untrained model never ends a sentence, and sources of these lengths are cut at LENGTH tokens.
_DECODING, _PIECES = Decoding(beam=BEAM, max_length_ratio=0.3, splitter=None), range(21, 74)


def engine(model: object, precision: str) -> ModelEngine:
    """Open a model as `pivotlab translate` does."""
    runtime, _ = from_options("ctranslate2", precision, BEAM, split=False, protect=False)
    return ModelEngine(find_checkpoint(str(model)), runtime)


def large(precision: str) -> ModelEngine:
    return engine(large_model.checkpoint() / "model", precision)


def work() -> list[TranslationJob]:
    """Return translation jobs of FLORES sentences, in all directions between the languages."""
    family, texts = large("int8").family, flores()
    fitting = {
        code: [x for x in texts[code] if len(family.encode(x, code)) in _PIECES][:LINES]
        for code in _LANGUAGES
    }
    return [
        TranslationJob(fitting[source], source, target)
        for source, target in permutations(_LANGUAGES, 2)
    ]


def _translate(
    model: ModelEngine, decoding: Decoding, jobs: list[TranslationJob]
) -> tuple[float, float]:
    model.generate.caches = False
    model.generate.load()
    start, results = time.time(), model.translate(jobs, decoding)
    assert all(x.counts.cut == LINES for x in results), "An output ended before its limit"
    return start, time.time()


def our_rate(precision: str, shortlist: bool = False) -> float:
    """Return sentences a second, text to text, with a job per source language as in a study."""
    model, jobs = large(precision), work()
    by_source = [[job for job in jobs if job.source == code] for code in _LANGUAGES]
    translate = partial(_translate, model, replace(_DECODING, shortlist=shortlist))
    times = spread(model, precision, translate, by_source, len, lambda x: [x[0].direction])
    starts, ends = zip(*times, strict=True)
    return float(len(jobs) * LINES / (max(ends) - min(starts)))


def shortlist_size() -> int:
    lists = read_shortlists(large_model.checkpoint() / "model")
    return round(fmean(len(lists[code]) for code in _LANGUAGES))


def quality_check(description: str | None) -> str:
    """Compare mean chrF++ with and without int8 and the shortlist, on a profile's trained model."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a finished profile's folder, such as data/small")
    data = parser.parse_args().data
    model = data / "models" / MODELS.read(data / "models")["names"][0]
    texts = {x: evenly_spaced(y, 200) for x, y in read_testset(data / "testsets", "test").items()}
    pairs = [pair for pair in permutations(texts, 2) if "en" in pair]
    jobs = [TranslationJob(texts[source], source, target) for source, target in pairs]
    chrf = []
    for precision, shortlist in (("float32", False), ("int8", False), ("int8", True)):
        decoding = Decoding(beam=BEAM, splitter=None, shortlist=shortlist)
        results = zip(jobs, engine(model, precision).translate(jobs, decoding), strict=True)
        chrf.append(fmean(Chrf(texts[x.target], x.target).score(y.texts) for x, y in results))
    return (
        f"{model.name}, {len(jobs)} supervised directions of {len(texts['en'])} lines: chrF++ "
        "{:.2f} in float32, {:.2f} in int8, {:.2f} in int8 with the shortlist".format(*chrf)
    )
