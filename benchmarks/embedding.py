"""Embed with ONNX Runtime, CTranslate2 and OpenVINO in int8, beside sentence-transformers.

Each back end converts the encoder, and embeds MASSIVE's dev texts in four languages. A probe is
fitted to float32 embeddings of English text, and its labels show how much each back end's rounding
changes. The three share the tokenizer, the batches and the pooling, with one batch on each core.

OpenVINO is quantised as sentence-transformers does it, by NNCF on 300 sample texts. It is left out
unless both are installed. Their telemetry is a package of its own, which this command leaves out:
`pip install --no-deps openvino nncf pydot`. Run the benchmark where MASSIVE can be found.
"""

import argparse
import threading
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import empty_cache, record, result, timed
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

from pivotlab.classification.data.benchmarks.labelled import massive
from pivotlab.classification.learners import int8
from pivotlab.classification.learners.pooling import read_pooling
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.checkpoints import conversion
from pivotlab.runtime import hardware
from pivotlab.runtime.checkpoints import find_checkpoint

ENCODERS = {
    "labse": "sentence-transformers/LaBSE",
    "minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
LANGUAGES = ("en", "de", "ru", "hi")


def with_ctranslate2(source: Path, out: Path, sample: list[str]) -> Callable[[], int8.Forward]:
    conversion.convert(source, out, "int8")
    return lambda: int8._ctranslate2(out)


def with_openvino(source: Path, out: Path, sample: list[str]) -> Callable[[], int8.Forward]:
    import nncf
    import openvino
    from transformers import AutoModel

    tokenizer = int8.shared_tokenizer(source, str(source))

    def inputs(texts: list[str], kind: str) -> dict[str, object]:
        return dict(tokenizer(texts, return_tensors=kind, padding=True, return_token_type_ids=True))

    model = AutoModel.from_pretrained(source)
    converted = openvino.convert_model(model, example_input=inputs(sample[:2], "pt"))
    calibration = nncf.Dataset([inputs([text], "np") for text in sample])
    quantised = nncf.quantize(converted, calibration, model_type=nncf.ModelType.TRANSFORMER)
    openvino.save_model(quantised, out / "model.xml")

    def load() -> int8.Forward:
        settings = {"NUM_STREAMS": hardware.cores(), "INFERENCE_NUM_THREADS": hardware.cores()}
        compiled = openvino.Core().compile_model(out / "model.xml", "CPU", settings)
        of_thread = threading.local()

        def forward(ids: int8.Ids, types: int8.Ids) -> np.ndarray:
            if not hasattr(of_thread, "request"):
                of_thread.request = compiled.create_infer_request()
            batch = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": types}
            return of_thread.request.infer(batch)[0]

        return forward

    return load


def megabytes(folder: Path) -> int:
    files = (path for path in folder.rglob("*") if path.name != int8.TOKENIZER)
    return round(sum(path.stat().st_size for path in files) / 1e6)


def run(name: str, count: int, scratch: Path) -> None:
    source = find_checkpoint(ENCODERS[name]).folder
    train = evenly_spaced(massive("train", "en"), count)
    tests = [x for code in LANGUAGES for x in evenly_spaced(massive("dev", code), count // 4)]
    train_texts, texts = ([x.texts[0] for x in examples] for examples in (train, tests))

    peer = SentenceTransformer(str(source), device="cpu")
    rows = peer.encode(train_texts, normalize_embeddings=True)
    probe = LogisticRegression(C=100, max_iter=2000).fit(rows, [x.label for x in train])
    peer_seconds, exact = timed(lambda: peer.encode(texts, normalize_embeddings=True))
    pooling = read_pooling(source)

    def measure(encoder: int8.Int8Encoder) -> dict[str, float]:
        def embed(batch: list[str]) -> np.ndarray:
            rows = pooling.project(encoder([(text,) for text in batch], pooling.pool))
            return rows / np.linalg.norm(rows, axis=1, keepdims=True)

        alone = np.vstack([embed([text]) for text in texts[:20]])
        seconds, found = timed(lambda: embed(texts))
        return {
            "texts_a_second": round(len(texts) / seconds, 1),
            "same_labels": round(100 * probe.score(found, probe.predict(exact)), 1),
            "accuracy": round(100 * probe.score(found, [x.label for x in tests]), 1),
            "mean_cosine": round(float((found * exact).sum(axis=1).mean()), 4),
            "change_with_batch": round(float(np.abs(found[:20] - alone).max()), 6),
        }

    int8.shared_tokenizer(source, name)  # loaded here, since all back ends need it
    ours = scratch / "onnxruntime"
    seconds, _ = timed(lambda: int8.convert(source, ours, pooling.reads_first_only))
    results = {"onnxruntime": measure(int8.Int8Encoder(ours, 256))}
    results["onnxruntime"].update(conversion_seconds=round(seconds, 1), megabytes=megabytes(ours))
    others = {"ctranslate2": with_ctranslate2}
    if find_spec("openvino") and find_spec("nncf"):
        others["openvino"] = with_openvino
    for back_end, convert in others.items():
        folder = scratch / back_end
        seconds, load = timed(partial(convert, source, folder, train_texts[:300]))
        with patch.object(int8, "_onnx", return_value=load()):
            results[back_end] = measure(int8.Int8Encoder(ours, 256))
        results[back_end].update(conversion_seconds=round(seconds, 1), megabytes=megabytes(folder))

    kept = results["onnxruntime"]
    row = result(
        f"embedding_{name}",
        "texts a second",
        kept["texts_a_second"],
        len(texts) / peer_seconds,
        f"{kept['same_labels']}% of a probe's {len(texts)} labels are those of float32",
        float32_accuracy=100 * probe.score(exact, [x.label for x in tests]),
        **results,
    )
    record(row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoders", nargs="+", choices=ENCODERS, default=list(ENCODERS))
    parser.add_argument("--texts", type=int, default=1000, help="to train on, and to embed")
    given = parser.parse_args()
    for encoder in given.encoders:
        with empty_cache() as folder:
            run(encoder, given.texts, folder)
