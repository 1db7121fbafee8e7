"""Measure how the time and the memory of a corpus build grow with the size of its source.

    python benchmarks/corpus_scaling.py [--pairs 500000 5000000] [--quota 50000]

Each source is a Moses zip of made-up sentences. Each build has the same quota, a process of
its own and an empty work cache. Memory is the peak of that process and its workers together.
"""

import argparse
import os
import random
import string
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from harness import footprint, machine, print_growth

from pivotlab.core.languages import TIERS
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.testsets import TestsetSettings, build_testsets


def write_source(path: Path, pairs: int) -> None:
    """Write pairs whose sides have independent lengths (5-30 words), so many fail the filter."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(9999)]
    path.parent.mkdir()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for side in ("de", "en"):
            with archive.open(f"made-up.de-en.{side}", "w", force_zip64=True) as file:
                for start in range(0, pairs, 10_000):
                    sizes = rng.choices(range(5, 31), k=min(10_000, pairs - start))
                    file.write(
                        "".join(" ".join(rng.choices(words, k=k)) + ".\n" for k in sizes).encode()
                    )


def build(folder: Path, quota: int) -> None:
    os.environ["PIVOTLAB_CACHE"] = str(folder / "cache")
    sets = TestsetSettings(valid="cldr", test="cldr", languages=("de",))
    build_testsets(sets, folder / "testsets")
    tiers = dict.fromkeys(TIERS, quota)
    settings = CorpusSettings(sources=("files",), tiers=tiers, folder=str(folder / "source"))
    if build_corpus(settings, folder / "testsets", folder / "corpus")["corpus"].shortfall.any():
        sys.exit("The source is too small for this quota; raise --pairs or lower --quota")


def measure(pairs: int, quota: int) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of one corpus build."""
    with tempfile.TemporaryDirectory() as scratch:
        write_source(Path(scratch, "source", "de-en.zip"), pairs)
        return footprint(partial(build, Path(scratch), quota))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs=2, default=[500_000, 5_000_000])
    parser.add_argument("--quota", type=int, default=50_000)
    options = parser.parse_args()
    print(f"Quota {options.quota:,}, {machine()}")
    print_growth("pairs", options.pairs, [measure(x, options.quota) for x in options.pairs])
