"""Measure what the bound `top_k` takes from nucleus sampling.

    python scripts/check_top_k.py MODEL TEXTS --from en --to de

At each position of the model's own samples, it finds the probability outside the top k, and the
total variation distance between the nucleus with the bound and the nucleus without it.
"""

import argparse
from pathlib import Path

import torch

from pivotlab.core.files import read_lines
from pivotlab.core.sampling import evenly_spaced
from pivotlab.engines.checkpoints.backends import DecodingBatch, Transformers
from pivotlab.engines.checkpoints.families import open_family
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.runtime.checkpoints import find_checkpoint

TOP_P, LINES = 0.8, 40


def nucleus(ranked: torch.Tensor) -> torch.Tensor:
    """Keep the fewest of each row's descending weights that hold TOP_P of them, and normalise."""
    kept = ranked * (ranked.cumsum(1) - ranked < TOP_P * ranked.sum(1, keepdim=True))
    return kept / kept.sum(1, keepdim=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("texts", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", required=True)
    options = parser.parse_args()
    checkpoint, decoding = find_checkpoint(options.model), Decoding(top_p=TOP_P)
    family, backend = open_family(checkpoint.folder, ""), Transformers(checkpoint, Runtime())
    texts = evenly_spaced(read_lines(options.texts), LINES)
    framed = [
        family.frame(family.read(x, options.source), options.source, options.to) for x in texts
    ]
    batch = DecodingBatch([x for x, _ in framed], [x for _, x in framed], limit=64)
    lost, distance, model = [], [], backend.model
    for (source, prefix), ids in zip(
        framed, next(backend.generate([batch], decoding)), strict=True
    ):
        written = (model.config.decoder_start_token_id, *prefix, *ids[:-1])
        inputs, outputs = (torch.tensor([x], device=model.device) for x in (source, written))
        with torch.no_grad():
            logits = model(input_ids=inputs, decoder_input_ids=outputs).logits[0, len(prefix) :]
        ranked = logits.softmax(1).sort(descending=True).values
        bounded = ranked * (torch.arange(ranked.shape[1], device=model.device) < decoding.top_k)
        lost.append(1 - bounded.sum(1))
        distance.append((nucleus(ranked) - nucleus(bounded)).abs().sum(1) / 2)
    for name, rows in (("outside the top k", lost), ("distance between the nuclei", distance)):
        values = torch.cat(rows)
        print(f"{name}: mean {values.mean():.2%}, most {values.max():.1%}, {len(values)} positions")
