"""Test whether labelling rows that a classifier is unsure of beats labelling random rows.

`predict` has no option to pick such rows, because this shows no clear gain.

A probe is trained on English examples of MASSIVE. Each example of MASSIVE's test set is given one
of six languages. Some are held out for scoring, and the rest are the unlabelled pool. Each draw
has its own English examples, pool and random rows, and both retrainings use the first probe's C.
The intervals cover the held-out examples and the draws. Run it where MASSIVE can be found.
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from pivotlab.classification.analysis.choice import ALL, Ranking
from pivotlab.classification.data.benchmarks.labelled import massive
from pivotlab.classification.data.examples import Example, Probabilities
from pivotlab.classification.learners.embeddings import CachedEmbedder
from pivotlab.classification.learners.probe import Probe
from pivotlab.classification.learners.settings import ProbeSettings
from pivotlab.classification.probabilities import likeliest
from pivotlab.core.verdicts import holm, verdict
from pivotlab.runtime.checkpoints import find_checkpoint

ENCODERS = ["paraphrase-multilingual-MiniLM-L12-v2", "LaBSE"]
LANGUAGES = ["de", "ru", "hi", "kn", "am", "is"]
TRAINED = [300, 1500]  # English examples, drawn from `ENGLISH` of them
ENGLISH, HELD_OUT, POOL, PICKED = 2500, 1400, 1300, 150
LEAST_WEIGHT = 1e-12  # k-means needs a positive weight also where the classifier is certain


def pick(probabilities: Sequence[Probabilities], count: int) -> list[int]:
    """Return the places of `count` examples that the classifier is unsure of in different ways.

    The examples are clustered by their probabilities, with more weight for a smaller margin between
    the two likeliest labels, and the example nearest to each cluster's centre is picked. On
    MASSIVE's dev set, this did better on average than the smallest margins, the lowest
    probabilities, or clusters of embeddings.
    """
    labels = sorted({label for of_example in probabilities for label in of_example})
    matrix = np.array([[row.get(label, 0) for label in labels] for row in probabilities])
    # Examples with equal probabilities, such as repeats of one text, are picked once at most.
    distinct, places, repeats = np.unique(matrix, axis=0, return_index=True, return_counts=True)
    if len(distinct) <= count:
        return sorted(places.tolist())

    second, first = np.sort(distinct, axis=1)[:, -2:].T
    weights = repeats * (1 - (first - second)) ** 2 + LEAST_WEIGHT
    points = np.sqrt(distinct)  # their distances are then Hellinger's
    clusters = KMeans(count, n_init=1, random_state=0).fit(points, sample_weight=weights)
    picked: list[int] = []
    for centre in clusters.cluster_centers_:
        distances = np.linalg.norm(points - centre, axis=1)
        distances[picked] = np.inf
        picked.append(int(distances.argmin()))
    return sorted(places[picked].tolist())


def in_one_language_each(rng: random.Random) -> list[Example]:
    """Return the test examples in random order. No example is another's translation."""
    by_language = {
        language: {example.id: example for example in massive("test", language)}
        for language in LANGUAGES
    }
    ids = sorted(by_language[LANGUAGES[0]])
    rng.shuffle(ids)
    examples = []
    for place, example_id in enumerate(ids):
        language = LANGUAGES[place % len(LANGUAGES)]
        examples.append(replace(by_language[language][example_id], language=language))
    return examples


def one_draw(
    embedder: CachedEmbedder,
    train: list[Example],
    pool: list[Example],
    held_out: list[Example],
    seed: int,
) -> list[dict[str, object]]:
    """Return the held-out predictions before retraining, and after it with each set of rows."""
    first = Probe.fit(embedder, train, ProbeSettings(), seed)
    added = {
        "picked": [pool[place] for place in pick(first.probabilities(pool), PICKED)],
        "random": random.Random(seed).sample(pool, PICKED),
    }
    probes = {"before": first}
    for name, examples in added.items():
        probes[name] = Probe.fit(embedder, train + examples, ProbeSettings(c=(first.head.c,)), seed)
    rows = []
    for name, probe in probes.items():
        for example, probabilities in zip(held_out, probe.probabilities(held_out), strict=True):
            rows.append(
                {
                    "method": name,
                    "seed": seed,
                    "id": example.id,
                    "language": example.language,
                    "label": example.label,
                    "prediction": likeliest(probabilities),
                }
            )
    return rows


def main(draws: int) -> None:
    rng = random.Random(0)
    english = rng.sample(massive("train", "en"), ENGLISH)
    examples = in_one_language_each(rng)
    held_out, unlabelled = examples[:HELD_OUT], examples[HELD_OUT:]
    results = []
    for encoder in ENCODERS:
        embedder = CachedEmbedder(find_checkpoint(f"sentence-transformers/{encoder}"), 256, "int8")
        for size in TRAINED:
            rows = []
            for seed in range(draws):
                train, pool = rng.sample(english, size), rng.sample(unlabelled, POOL)
                rows += one_draw(embedder, train, pool, held_out, seed)
            ranking = Ranking(pd.DataFrame(rows), ALL, "accuracy")
            gain = ranking.difference("picked", "random")
            result = {"encoder": encoder, "trained": size}
            result.update({name: ranking.value(name) for name in ("before", "random", "picked")})
            results.append({**result, **gain.columns("gain"), "p": gain.p()})
    table = pd.DataFrame(results)
    table["p_adjusted"] = holm(table.pop("p"))
    table["verdict"] = list(map(verdict, table.gain, table.p_adjusted))
    print(table.round(3).to_string(index=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=8)
    main(parser.parse_args().draws)
