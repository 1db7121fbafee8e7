"""The script that a user would write in place of `pivotlab compare`.

It fits scikit-learn's logistic regression to frozen multilingual MiniLM embeddings, and scores it
on test.csv. It then prints the time, and writes its labels for fresh.csv.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
folder, columns = Path(sys.argv[1]), sys.argv[2].split(",")
tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)


@torch.inference_mode()
def embed(texts: list[str]) -> np.ndarray:
    order, found = np.argsort(list(map(len, texts))), []  # sentence-transformers sorts them too
    for start in range(0, len(texts), 32):
        batch = [texts[place] for place in order[start : start + 32]]
        inputs = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
        mask = inputs["attention_mask"][:, :, None]
        found.append((model(**inputs).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1))
    return torch.cat(found).numpy()[np.argsort(order)]


def read(name: str) -> tuple[np.ndarray, pd.Series]:
    rows = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
    u, *other = (embed(list(rows[column])) for column in columns)
    return np.hstack([u, *(x for v in other for x in (v, abs(u - v), u * v))]), rows.label


classifier = LogisticRegression(max_iter=1000).fit(*read("train"))
classifier.score(*read("test"))
print(time.time())
pd.DataFrame({"prediction": classifier.predict(read("fresh")[0])}).to_csv(folder / "script.csv")
