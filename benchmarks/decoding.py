"""Shared code of the decoding benchmarks: the sentences, pivotlab's speed and int8's quality."""

import argparse
import time
from functools import partial
from itertools import permutations
from statistics import fmean

import large_model
from harness import flores

from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.settings import validate
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.directions import system_name
from pivotlab.engines.jobs import TranslationJob
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.scoring.metrics.chrf import Chrf

BEAM, LENGTH, LINES = 5, 32, 24
# An untrained model never ends a sentence, and sources of these lengths are cut at LENGTH tokens.
_DECODING, _PIECES = Decoding(beam=BEAM, max_length_ratio=0.3, splitter=None), range(21, 74)
_LANGUAGES = ("en", "de", "ru", "hi")


def engine(model: object, precision: str) -> ModelEngine:
    return ModelEngine(find_checkpoint(str(model)), validate(Runtime, {"precision": precision}, ""))


def large(precision: str) -> ModelEngine:
    return engine(large_model.checkpoint() / "model", precision)


def work() -> list[TranslationJob]:
    """Return translation jobs of FLORES sentences in 12 directions."""
    family, texts = large("int8").family, flores()
    fitting = {
        code: [x for x in texts[code][:200] if len(family.encode(x, code)) in _PIECES][:LINES]
        for code in _LANGUAGES
    }
    return [
        TranslationJob(fitting[source], source, target)
        for source, target in permutations(_LANGUAGES, 2)
    ]


def _translate(model: ModelEngine, jobs: list[TranslationJob]) -> tuple[float, float]:
    model.generate.caches = False
    model.generate.load()
    start, results = time.time(), model.translate(jobs, _DECODING)
    assert all(x.counts.cut == LINES for x in results), "An output ended before its limit"
    return start, time.time()


def our_rate(precision: str) -> float:
    """Return sentences a second, text to text, with a job per source language as in a study."""
    model, jobs = large(precision), work()
    by_source = [[job for job in jobs if job.source == code] for code in _LANGUAGES]
    starts, ends = zip(
        *model.fan_out(precision, partial(_translate, model), by_source, len), strict=True
    )
    return float(len(jobs) * LINES / (max(ends) - min(starts)))


def trained_models(description: str | None) -> list[str]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("trained", nargs="*", default=["google/flan-t5-base"])
    return list(parser.parse_args().trained)


def cost_of_int8(models: list[str]) -> str:
    """Compare mean chrF++ in int8 and float32, at beam 5 on FLORES de, fr, ro and es into en."""
    texts, said = flores(), []
    for name in models:
        # A large model gets fewer sentences, to save time.
        size = sum(x.stat().st_size for x in find_checkpoint(name).folder.iterdir())
        lines = {x: evenly_spaced(texts[x], 64 if size > 1e8 else 500) for x in texts}
        jobs = [TranslationJob(lines[code], code, "en") for code in ("de", "fr", "ro", "es")]
        scorer, chrf = Chrf(lines["en"], "en"), {}
        for precision in ("float32", "int8"):
            results = engine(name, precision).translate(jobs, Decoding(beam=BEAM))
            chrf[precision] = fmean(scorer.score(x.texts) for x in results)
        said.append(
            f"{system_name(name)}, {4 * len(lines['en'])} sentences: chrF++ {chrf['int8']:.2f} in "
            f"int8, {chrf['float32']:.2f} in float32 ({chrf['int8'] - chrf['float32']:+.3f})"
        )
    return "; ".join(said)
