"""Measure how the private memory of training grows with the corpus, encoding included.

    python benchmarks/train_memory.py [--pairs 200000 2000000]

Private memory is Linux's RssAnon: it leaves out mapped files, which processes share and the system
may drop. The model is tiny, so that it hides nothing.
"""

import argparse
import re
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

from harness import empty_cache, machine, print_growth

from pivotlab.core.languages import TIERS
from pivotlab.engines.model.architecture import Architecture
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.layout import sides
from pivotlab.translation.corpus.subwords import SubwordSettings, learn_subwords
from pivotlab.translation.corpus.testsets import TestsetSettings, build_testsets
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.trainers import TrainSettings, train_models

DISTINCT = 2000
SETTINGS = TrainSettings(
    models={"tiny": replace(Architecture(width=32, feed_forward=32, heads=2), encoder_layers=1)},
    data=DataSettings(steps=20, batch_tokens=1000),
    recipe=OptimizerSettings(learning_rate=1e-3, schedule="linear", warmup=1),
)


def write_corpus(folder: Path, pairs: int) -> None:
    sets = TestsetSettings(valid="cldr", test="cldr", languages=("de",))
    build_testsets(sets, folder / "testsets")
    settings = CorpusSettings(sources=("cldr",), tiers=dict.fromkeys(TIERS, DISTINCT))
    build_corpus(settings, folder / "testsets", corpus := folder / "corpus")
    learn_subwords(SubwordSettings(size=300, sample_pairs=DISTINCT), corpus, folder / "subwords")
    for path in sides(corpus / "train", "de"):
        path.write_bytes(path.read_bytes() * (pairs // DISTINCT))


def measure(pairs: int) -> tuple[float, float]:
    """Return the seconds and the peak private megabytes of a short training run."""
    with empty_cache() as folder:
        write_corpus(folder, pairs)
        arguments = SETTINGS, folder / "corpus", folder / "subwords", folder / "models", None
        process = get_context("spawn").Process(target=train_models, args=arguments)
        start, kilobytes = perf_counter(), [0]
        process.start()
        while process.is_alive():
            status = Path(f"/proc/{process.pid}/status").read_text()
            kilobytes += map(int, re.findall(r"RssAnon:\s*(\d+)", status))
            process.join(0.02)
        assert process.exitcode == 0
        return perf_counter() - start, max(kilobytes) * 1024 / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs=2, default=[200_000, 2_000_000])
    sizes = parser.parse_args().pairs
    print(machine())
    print_growth("pairs", sizes, list(map(measure, sizes)))
