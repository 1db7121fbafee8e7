"""Where systems differ: by the length of the reference, and in single sentences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pivotlab.core.files import read_lines
from pivotlab.translation.scoring.hypotheses import Direction, DirectionSet, Key
from pivotlab.translation.scoring.targets import LENGTH_RANGES, Output, Scores
from pivotlab.translation.shared_directions import on_shared_directions

SENTENCES = [
    "system",
    "baseline",
    "src",
    "tgt",
    "line",
    "difference",
    "source",
    "reference",
    "baseline_text",
    "text",
]
_QUOTED = 5  # gains, and as many losses, for each system


def by_length(scores: Sequence[tuple[Key, Scores]]) -> pd.DataFrame:
    """Return each system's score in each range of lengths, as the mean over shared directions.

    A system with several training seeds is in `scores` once for each, and gets their mean.
    """
    rows = [(*key, *row) for key, measured in scores for row in measured.by_length]
    columns = ["system", "src", "tgt", "metric", "words", "lines", "score"]
    by_seed = pd.DataFrame(rows, columns=columns).groupby(columns[:-1], sort=False)
    table = on_shared_directions(by_seed.score.mean().reset_index())
    table = (
        table.sort_values("words", kind="stable")
        .groupby(["system", "metric", "words"], sort=False)
        .agg(lines=("lines", "sum"), score=("score", "mean"))
        .reset_index()
    )
    labels = {start: f"{start} to {end - 1}" for start, end in pairwise(LENGTH_RANGES)}
    labels[LENGTH_RANGES[-1]] = f"{LENGTH_RANGES[-1]} or more"
    return table.assign(words=table.words.map(labels))


class _Change(NamedTuple):
    """How far a system's chrF++ for one line lies above the baseline's."""

    gain: float
    key: Key
    line: int


def sentences(
    scores: Mapping[Key, Scores],
    outputs: Mapping[Key, Output],
    sets: Mapping[Direction, DirectionSet],
    baseline: str,
) -> pd.DataFrame:
    """Quote the lines in which each system gains and loses most chrF++ against the baseline."""
    read = cache(read_lines)

    def quote(path: Path | None, line: int) -> str | None:
        return " ".join(read(path)[line].split()) if path else None

    rows = []
    for gain, key, line in _largest_changes(scores, baseline):
        testset = sets[key.direction]
        rows.append(
            {
                "system": key.system,
                "baseline": baseline,
                "src": key.source,
                "tgt": key.target,
                "line": line + 1,
                "difference": gain,
                "source": quote(testset.source, line),
                "reference": quote(testset.references[0], line),
                "baseline_text": quote(outputs[Key(baseline, *key.direction)].path, line),
                "text": quote(outputs[key].path, line),
            }
        )
    return pd.DataFrame(rows, columns=SENTENCES)


def _largest_changes(scores: Mapping[Key, Scores], baseline: str) -> list[_Change]:
    """Return each system's largest gains and then its largest losses, over all its directions."""
    by_system = defaultdict[str, list[_Change]](list)
    for key, measured in scores.items():
        other = scores.get(Key(baseline, *key.direction))
        if other is None or other.sentence_chrf is None or measured.sentence_chrf is None:
            continue
        gains = measured.sentence_chrf - other.sentence_chrf
        order = np.argsort(gains, kind="stable").tolist()
        extremes = dict.fromkeys(order[:_QUOTED] + order[-_QUOTED:])
        by_system[key.system] += [_Change(float(gains[line]), key, line) for line in extremes]
    largest = []
    for changes in by_system.values():
        changes.sort(key=lambda change: -change.gain)
        largest += [change for change in changes[:_QUOTED] if change.gain > 0]
        largest += [change for change in reversed(changes[-_QUOTED:]) if change.gain < 0]
    return largest
