"""The script that a user would write in place of `pivotlab compare`.

It fits scikit-learn's LogisticRegressionCV to sentence-transformers' embeddings of train.csv, and
prints its accuracy on test.csv. Give it the folder of those files and the encoder's hub id.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegressionCV

Embed = Callable[[list[str]], np.ndarray]


def embedder(name: str) -> Embed:
    model = SentenceTransformer(name)
    return lambda texts: model.encode(texts, normalize_embeddings=True)


def features(embed: Embed, rows: pd.DataFrame) -> np.ndarray:
    u = embed(list(rows.text))
    if "second" not in rows:
        return u
    v = embed(list(rows.second))
    return np.hstack([u, v, abs(u - v), u * v])


def fit(embed: Embed, rows: pd.DataFrame) -> LogisticRegressionCV:
    return LogisticRegressionCV(max_iter=1000).fit(features(embed, rows), rows.label)


if __name__ == "__main__":
    folder, embed = sys.argv[1], embedder(sys.argv[2])
    train, test = (pd.read_csv(f"{folder}/{name}.csv", dtype=str) for name in ("train", "test"))
    print(fit(embed, train).score(features(embed, test), test.label))
