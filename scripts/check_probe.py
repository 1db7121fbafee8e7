"""Check the linear probe against MTEB's published accuracy on MASSIVE's intents.

MTEB trains on 8 examples of each intent in the test language, and averages 10 draws. It fixes C
at 1 and leaves the embeddings' length alone. `ours` does the same, and `default` is the probe as
pivotlab runs it, with unit-length embeddings and C chosen by cross-validation.
"""

from statistics import fmean

import pandas as pd

from pivotlab.classification.data.benchmarks.labelled import massive
from pivotlab.classification.learners.embeddings import CachedEmbedder, Embedder
from pivotlab.classification.learners.probe import Probe
from pivotlab.classification.learners.settings import ProbeSettings
from pivotlab.core.published import published
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.entry import entry_point

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SETTINGS = {"ours": ProbeSettings(c=(1,), normalise=False), "default": ProbeSettings()}


def accuracy(embedder: Embedder, language: str, settings: ProbeSettings) -> float:
    train, test = massive("train", language), massive("test", language)
    labels, right = pd.Series([example.label for example in train]), []
    for seed in range(10):
        drawn = labels.sample(frac=1, random_state=seed).groupby(labels).head(8).index
        probe = Probe.fit(embedder, [train[index] for index in drawn], settings, seed)
        found = zip(test, probe.probabilities(test), strict=True)
        right += [max(row, key=row.__getitem__) == example.label for example, row in found]
    return 100 * fmean(right)


def main() -> None:
    embedder = CachedEmbedder(find_checkpoint(ENCODER), max_tokens=128)
    table = published("mteb", ["accuracy"]).set_index("group").accuracy.to_frame("published")
    for name, settings in SETTINGS.items():
        table[name] = [accuracy(embedder, language, settings) for language in table.index]
    print(table.assign(difference=table.ours - table.published).round(1).to_string())


if __name__ == "__main__":
    with entry_point():
        main()
