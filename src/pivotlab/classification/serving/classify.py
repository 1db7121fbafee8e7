"""Labels text with a folder that `pivotlab export` wrote. For example:

Classifier("path/to/this/folder").probabilities("Wie spät ist es?", language="de")

It needs onnxruntime and tokenizers, in the versions that the folder's requirements.txt gives.
"""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer


class Classifier:
    def __init__(self, folder: str | Path, threads: int = 0) -> None:
        """Load the models. By default, each text is shared out among all cores."""
        folder = Path(folder)
        self.manifest = json.loads((folder / "pivotlab.json").read_text(encoding="utf-8"))
        self.encoders, self.tokenizers, self.heads = {}, {}, {}
        for name in self.manifest["encoders"]:
            self.encoders[name] = _session(folder / name / "encoder.onnx", threads)
            self.tokenizers[name] = Tokenizer.from_file(str(folder / name / "tokenizer.json"))
            self.tokenizers[name].encode_special_tokens = True
        for name, method in self.manifest["methods"].items():
            self.heads[name] = _session(folder / method["head"], threads)

    def label(self, *texts: str, language: str) -> str:
        """Return the likeliest label of one text, or of one pair."""
        probabilities = self.probabilities(*texts, language=language)
        return max(probabilities, key=probabilities.__getitem__)

    def probabilities(self, *texts: str, language: str) -> dict[str, float]:
        """Return each label's probability for one text, or for one pair."""
        if language not in self.manifest["languages"]:
            raise ValueError(f"language must be one of {', '.join(self.manifest['languages'])}")
        if len(texts) != self.manifest["texts"]:
            raise ValueError(f"An example has {self.manifest['texts']} text(s), not {len(texts)}")
        texts = tuple(text.strip() for text in texts)
        route = self.manifest["languages"][language]
        method = self.manifest["methods"][route["method"]]
        sequences = [(text,) for text in texts] if method["embeds_apart"] else [texts]
        embeddings = [self._embedding(method["encoder"], sequence) for sequence in sequences]
        inputs = {
            "embeddings": np.array([embeddings]),
            "centre": np.array([route["centre"]], np.int64),
            "temperature": np.array([route["temperature"]], np.float32),
        }
        (found,) = self.heads[route["method"]].run(None, inputs)[0]
        return dict(zip(method["labels"], found.tolist(), strict=True))

    def _embedding(self, encoder: str, texts: tuple[str, ...]) -> Any:
        settings = self.manifest["encoders"][encoder]
        first = settings["prompt"] + texts[0]
        if settings["lower_case"]:
            first = first.lower()
        second = texts[1] if len(texts) == 2 else None
        encoding = self.tokenizers[encoder].encode(first, second)
        ids = np.array([encoding.ids], np.int64)
        # Text that spells a special token, such as </s>, is read as an unknown word.
        is_literal = np.isin(ids, settings["special"]) & np.equal(encoding.special_tokens_mask, 0)
        if is_literal.any():
            ids[is_literal] = settings["unknown"]
        types = np.zeros_like(ids)
        if settings["token_types"]:
            types[0] = encoding.type_ids
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": types}
        return self.encoders[encoder].run(None, inputs)[0][0]


def _session(path: Path, threads: int) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when onnxruntime is first imported
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The classifier was scored without this optimisation, which is slower and rounds differently.
    return onnxruntime.InferenceSession(
        str(path),
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],
    )
