"""Time COMET on many directions against a `predict` call for each. Both include a model load."""

import json
import random
import subprocess
from itertools import permutations
from pathlib import Path
from statistics import fmean

from harness import Row, empty_cache, flores, record_median, result, timed

from pivotlab.runtime.cache import keyed
from pivotlab.runtime.environments import find_environment
from pivotlab.translation.scoring.metrics.comet import Comet, CometSettings

LANGUAGES, LINES = ("en", "de", "fr", "ru", "hi", "ar", "es", "pl"), 8
Sides = tuple[list[str], list[str], list[str]]


def peer(action: str, model: Path, directions: list[Sides]) -> str:
    script = Path(__file__).with_name("comet_peer.py")
    command = [find_environment("comet", "unbabel_comet").python, "-I", script, action, model]
    names = ("src", "mt", "ref")
    rows = [[dict(zip(names, x, strict=True)) for x in zip(*y, strict=True)] for y in directions]
    return subprocess.check_output(list(map(str, command)), input=json.dumps(rows), text=True)


def ours(model: Path, directions: list[Sides]) -> list[float]:
    settings = CometSettings(checkpoint=str(model), precision="float32")
    with empty_cache(), Comet(settings) as comet:
        return [fmean(comet.line_scores(*sides)) for sides in directions]


def matrix() -> list[Sides]:
    """Return each direction's texts. Hypotheses are word-shuffled references, so none repeats."""
    rng, texts = random.Random(0), {code: lines[:LINES] for code, lines in flores().items()}
    return [
        (texts[a], [" ".join(rng.sample(x, len(x))) for x in map(str.split, texts[b])], texts[b])
        for a, b in permutations(LANGUAGES, 2)
    ]


def run() -> Row:
    model = keyed("benchmarks", "comet", lambda folder: peer("build", folder, []))
    directions = matrix()
    our_time, scores = timed(lambda: ours(model, directions))
    peer_time, printed = timed(lambda: peer("score", model, directions))
    worst = max(abs(a - b) for a, b in zip(scores, json.loads(printed), strict=True))
    sentences = len(directions) * LINES
    return result(
        "comet",
        "sentences a second",
        sentences / our_time,
        sentences / peer_time,
        f"largest difference over {len(directions)} directions, on COMET's scale: {worst:.0e}",
        precision="float32 on both sides",
    )


if __name__ == "__main__":
    record_median(run)
