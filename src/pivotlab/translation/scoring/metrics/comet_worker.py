"""The COMET worker process. It runs in COMET's own environment, so it cannot import pivotlab.

It loads a checkpoint once, then answers each JSON line of examples with its device and scores.
"""

import json
import os
import sys
from typing import Any


class EmbeddingReuser:
    """COMET's regression model, with each source and reference sentence encoded only once."""

    def __init__(self, model: Any, batch: int) -> None:
        self._model = model
        self._batch = batch
        self._known: dict[str, Any] = {}

    def _embed(self, texts: list[str]) -> dict[str, Any]:
        """Embed the texts that have no stored embedding yet, in batches of similar length."""
        import torch

        model = self._model
        embeddings: dict[str, Any] = {}
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        if not new:
            return embeddings
        lengths = map(len, model.encoder.tokenizer(new)["input_ids"])
        waiting = [text for _, text in sorted(zip(lengths, new, strict=True))]
        while waiting:
            chosen = waiting[-self._batch :]
            inputs = model.encoder.prepare_sample(chosen).to(model.device)
            try:
                rows = model.compute_sentence_embedding(inputs.input_ids, inputs.attention_mask)
            except torch.OutOfMemoryError:
                if len(chosen) == 1:
                    raise
                self._batch = len(chosen) // 2
                continue
            embeddings.update(zip(chosen, rows, strict=True))
            del waiting[-len(chosen) :]
        return embeddings

    def __call__(self, examples: list[dict[str, str]]) -> list[float]:
        import torch

        sources = [example["src"] for example in examples]
        hypotheses = [example["mt"] for example in examples]
        references = [example["ref"] for example in examples]
        with torch.no_grad():
            self._known |= self._embed(sources + references)
            embeddings = self._known | self._embed(hypotheses)
            stacked = [
                torch.stack([embeddings[text] for text in side])
                for side in (sources, hypotheses, references)
            ]
            return list(self._model.estimate(*stacked).score.tolist())


def main(checkpoint: str, precision: str, batch: str, reuse: str) -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever the libraries print must stay out of the answers

    import torch
    from comet import load_from_checkpoint
    from comet.models import RegressionMetric

    gpus = int(torch.cuda.is_available())
    model = load_from_checkpoint(checkpoint).eval().to(getattr(torch, precision))
    device = "cuda" if gpus else "cpu"
    reuser = EmbeddingReuser(model.to(device), int(batch))
    for examples in map(json.loads, sys.stdin):
        if json.loads(reuse) and type(model) is RegressionMetric:
            scores = reuser(examples)
        else:  # such as XCOMET, which reads the three texts together
            scores = model.predict(examples, int(batch), gpus, progress_bar=False).scores
        print(json.dumps([device, scores]), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
