"""A Transformer with 64,000 subwords, and real text to train it on.

On a GPU it is Tan and Monz's mT-big. On a CPU it is half as wide, and has 77 million parameters.
"""

from pathlib import Path

from harness import ON_GPU, testsets

from pivotlab.core.languages import TIERS
from pivotlab.engines.model.architecture import Architecture
from pivotlab.runtime.cache import keyed
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.subwords import SubwordSettings, learn_subwords
from pivotlab.translation.fairseq.exporting import export_fairseq
from pivotlab.translation.fairseq.training import train_with_fairseq
from pivotlab.translation.train.settings import DataSettings

SHAPE = Architecture() if ON_GPU else Architecture(width=512, feed_forward=2048, heads=8)


def data() -> Path:
    """Return a cached folder with `corpus/`, `subwords/` and their export in `fairseq/`."""

    def build(folder: Path) -> None:
        corpus, subwords = folder / "corpus", folder / "subwords"
        sources, tiers = ("tatoeba", "tico19", "hornmt"), dict.fromkeys(TIERS, 3000)
        build_corpus(
            CorpusSettings(sources=sources, tiers=tiers, valid_pairs=2), testsets(), corpus
        )
        pieces = SubwordSettings(size=64_000, sample_pairs=100_000, temperature=1, algorithm="bpe")
        learn_subwords(pieces, corpus, subwords)
        export_fairseq(corpus, subwords, folder / "fairseq")

    return keyed("benchmarks", "large-data", build)


def checkpoint() -> Path:
    """Return a folder with an untrained fairseq `checkpoint_best.pt` and its import, `model/`."""
    recipe = OptimizerSettings(learning_rate=1e-9, schedule="inverse_sqrt", warmup=1, interval=1)
    data_settings = DataSettings(steps=1, batch_tokens=1024)
    return train_with_fairseq(
        "large", SHAPE, data_settings, recipe, data() / "corpus", data() / "subwords"
    )
