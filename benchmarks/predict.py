"""Time `pivotlab predict` against a script with sentence-transformers, both on LaBSE.

Both fit logistic regression to English examples of MASSIVE, and label its test set in four
languages. The ratio is for models that are already loaded, as in a service. A second ratio adds
the time to start a process and load them. Run it where MASSIVE can be found.
"""

import argparse
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
from harness import PEERS_ENVIRONMENT, Row, command, empty_cache, record_median, result, timed
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegressionCV

from pivotlab import api
from pivotlab.classification.data.benchmarks.labelled import massive
from pivotlab.core.sampling import evenly_spaced

ENCODER = "sentence-transformers/LaBSE"
LANGUAGES = ("de", "ru", "hi", "am")
SCRIPT = f"""
import pickle, sys
import pandas as pd
from sentence_transformers import SentenceTransformer

classifier, rows = pickle.load(open(sys.argv[1], "rb")), pd.read_csv(sys.argv[2])
embeddings = SentenceTransformer("{ENCODER}").encode(list(rows.text))
rows.assign(prediction=classifier.predict(embeddings)).to_csv(sys.argv[3])
"""


def rows(split: str, languages: tuple[str, ...], count: int) -> pd.DataFrame:
    """Return `count` examples in all, each labelled with its scenario."""
    return pd.DataFrame(
        {"text": example.texts[0], "label": example.label.split("_")[0], "language": language}
        for language in languages
        for example in evenly_spaced(massive(split, language), count // len(languages))
    )


def main(folder: Path, count: int) -> None:
    train, fresh = rows("train", ("en",), 300), rows("test", LANGUAGES, count)
    train.to_csv(folder / "train.csv", index=False)
    rows("dev", LANGUAGES, 200).to_csv(folder / "test.csv", index=False)
    fresh.drop(columns="label").to_csv(folder / "fresh.csv", index=False)
    files = ["--train", folder / "train.csv", "--test", folder / "test.csv"]
    options = ["--encoder", ENCODER, "--methods=zero-shot", "--set=finetune.probe.precision=int8"]
    command("compare", *files, *options, "--quick", "--out", folder / "run")
    encoder = SentenceTransformer(ENCODER)
    classifier = LogisticRegressionCV(cv=3, max_iter=2000)
    classifier.fit(encoder.encode(list(train.text)), train.label)
    (folder / "script.pickle").write_bytes(pickle.dumps(classifier))

    predictor, texts = api.Predictor(folder / "run"), list(fresh.text)
    predictor.predict(fresh[:8])
    paths = [folder / name for name in ("script.pickle", "fresh.csv", "script.csv")]
    script = [sys.executable, "-c", SCRIPT, *paths]

    def run() -> Row:
        ours, _ = timed(lambda: predictor.predict(fresh))
        peer, _ = timed(lambda: classifier.predict(encoder.encode(texts)))
        seconds = command("predict", folder / "run", paths[1], "--out", folder / "ours.csv")
        script_seconds, _ = timed(lambda: subprocess.check_call(script, env=PEERS_ENVIRONMENT))
        right = {}
        for name in ("ours", "script"):
            labels = pd.read_csv(folder / f"{name}.csv").prediction
            right[name] = 100 * (labels == fresh.label).mean()
        return result(
            "predict",
            "rows a second",
            len(texts) / ours,
            len(texts) / peer,
            f"{right['ours']:.1f}% of {len(texts)} rows right, against {right['script']:.1f}%",
            precision="int8 against float32",
            ratio_for_whole_command=script_seconds / seconds,
        )

    record_median(run)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=800, help="to label")
    with empty_cache() as scratch:
        main(scratch, parser.parse_args().rows)
