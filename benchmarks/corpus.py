"""Time sampling 100,000 clean pairs from 2 million, against cleaning all of them and then sampling.

Both sides use every core. The input is the synthetic corpus of corpus_scaling.py.
"""

import random
import zipfile
from multiprocessing import get_context
from pathlib import Path

from corpus_scaling import build, write_source
from harness import Row, empty_cache, record_median, result, timed
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from pivotlab.core.files import stream_parallel
from pivotlab.runtime.hardware import cores

PAIRS, QUOTA = 2_000_000, 100_000
_TOOLS = [(MosesPunctNormalizer(lang=code), MosesTokenizer(lang=code)) for code in ("en", "de")]


def clean(pair: tuple[str, str]) -> tuple[str, ...] | None:
    sides = [
        tokenizer.tokenize(normalizer.normalize(text), aggressive_dash_splits=True, escape=False)
        for text, (normalizer, tokenizer) in zip(pair, _TOOLS, strict=True)
    ]
    shorter, longer = sorted(map(len, sides))
    return tuple(map(" ".join, sides)) if shorter and longer / shorter <= 1.5 else None


def peer(source: Path) -> tuple[set[tuple[str, ...]], list[tuple[str, ...]]]:
    """Clean every pair with sacremoses, and return the clean pairs and a sample of them."""
    pairs = stream_parallel(*(zipfile.Path(source, f"made-up.de-en.{x}") for x in ("en", "de")))
    with get_context("spawn").Pool(cores()) as pool:
        kept = set(filter(None, pool.imap(clean, pairs, 2000)))
    return kept, random.Random(0).sample(list(kept), QUOTA)


def run() -> Row:
    with empty_cache() as folder:
        write_source(source := folder / "source" / "de-en.zip", PAIRS)
        our_time, _ = timed(lambda: build(folder, QUOTA))
        peer_time, (kept, _) = timed(lambda: peer(source))
        sample = set(stream_parallel(*(folder / f"corpus/train/en-de.{x}" for x in ("en", "de"))))
    check = f"{len(sample & kept):,} of our {len(sample):,} pairs are among the peer's clean ones"
    return result("corpus", "source pairs a second", PAIRS / our_time, PAIRS / peer_time, check)


if __name__ == "__main__":
    record_median(run)
