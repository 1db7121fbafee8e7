"""Rank Apertium, a model and human translations on MASSIVE's Spanish and Catalan, then predict.

Give the model, such as the `small` profile's, and a folder to work in. It needs Debian's apertium,
apertium-eng-spa and apertium-eng-cat. The training examples are those that `small` never sees.
"""

import subprocess
import sys
from pathlib import Path

import pandas as pd

from pivotlab.classification.data.benchmarks.labelled import massive
from pivotlab.core.files import write_text
from pivotlab.core.sampling import evenly_spaced

LANGUAGES = ("es", "ca")
APERTIUM = """command: [apertium, -u, "{source}-{target}"]
codes: {en: eng, es: spa, ca: cat}
"""


def rows(part: str, language: str, count: int) -> pd.DataFrame:
    examples = evenly_spaced(massive(part, language), count)
    found = [(x.id, x.texts[0], x.label, language) for x in examples]
    return pd.DataFrame(found, columns=["id", "text", "label", "language"])


def human(part: str, source: str, target: str, count: int) -> pd.DataFrame:
    texts = rows(part, source, count).text, rows(part, target, count).text
    return pd.DataFrame({"src": source, "tgt": target, "text": texts[0], "translation": texts[1]})


if __name__ == "__main__":
    model, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    write_text(folder / "apertium.yaml", APERTIUM)
    write_text(folder / "human.yaml", "saved: human.csv\n")
    tables = {
        "train": [rows("train", "en", 1500)],
        "test": [rows("dev", code, 500) for code in LANGUAGES],
        "new": [rows("test", code, 1000) for code in LANGUAGES],
        "human": [human("train", "en", code, 1500) for code in LANGUAGES]
        + [human("dev", code, "en", 500) for code in LANGUAGES],
    }
    for name, parts in tables.items():
        pd.concat(parts).to_csv(folder / f"{name}.csv", index=False)
    compare = "compare --train train.csv --test test.csv --drop-unknown-labels --out run"
    compare += " --encoder minilm"
    engines = ["--engine", "apertium.yaml", "--engine", str(model), "--engine", "human.yaml"]
    predict = "predict run new.csv --engine apertium.yaml --out labelled.csv"
    for arguments in ([*compare.split(), *engines], predict.split()):
        subprocess.run(["pivotlab", *arguments], cwd=folder, check=True)
    labelled = pd.read_csv(folder / "labelled.csv")
    print(f"Right on new requests: {100 * (labelled.label == labelled.prediction).mean():.1f}%")
