"""Where systems differ: by the length of the reference, and in single sentences."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd

from pivotlab.core.files import read_lines
from pivotlab.translation.scoring.hypotheses import Key
from pivotlab.translation.scoring.targets import LENGTHS, Output, Scored
from pivotlab.translation.scoring.testsets import Direction, DirectionSet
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


def by_length(scored: Mapping[Key, Scored]) -> pd.DataFrame:
    """Return each system's score in each range of lengths, as the mean over shared directions."""
    rows = [(*key, *row) for key, found in scored.items() for row in found.by_length]
    columns = ["system", "src", "tgt", "metric", "words", "lines", "score"]
    table = on_shared_directions(pd.DataFrame(rows, columns=columns))
    groups = table.sort_values("words", kind="stable").groupby(
        ["system", "metric", "words"], sort=False
    )
    table = groups.agg(lines=("lines", "sum"), score=("score", "mean")).reset_index()
    ends = [f" to {least - 1}" for least in LENGTHS[1:]] + [" or more"]
    return table.assign(
        words=table.words.map({x: f"{x}{y}" for x, y in zip(LENGTHS, ends, strict=True)})
    )


def sentences(
    scored: Mapping[Key, Scored],
    outputs: Mapping[Key, Output],
    sets: Mapping[Direction, DirectionSet],
    baseline: str,
) -> pd.DataFrame:
    """Quote each system's largest gains and losses against the baseline, in a line's own chrF++."""
    found, read = defaultdict[str, list[tuple[float, Key, int]]](list), cache(read_lines)
    for key, own in scored.items():
        other = scored.get((baseline, *key[1:]))
        if other and own.sentences is not None and other.sentences is not None:
            gains = own.sentences - other.sentences
            order = np.argsort(gains, kind="stable").tolist()
            extremes = dict.fromkeys(order[:_QUOTED] + order[-_QUOTED:])
            found[key[0]] += [(float(gains[line]), key, line) for line in extremes if gains[line]]
    rows = []
    for candidates in found.values():
        candidates.sort(key=lambda candidate: -candidate[0])
        best = [x for x in candidates[:_QUOTED] if x[0] > 0]
        for gain, key, line in best + [x for x in candidates[::-1][:_QUOTED] if x[0] < 0]:
            paths = [sets[key[1:]].source, sets[key[1:]].references[0]]
            paths += [outputs[baseline, key[1], key[2]].path, outputs[key].path]
            texts = [" ".join(read(path)[line].split()) if path else None for path in paths]
            rows.append((key[0], baseline, *key[1:], line + 1, gain, *texts))
    return pd.DataFrame(rows, columns=SENTENCES)
