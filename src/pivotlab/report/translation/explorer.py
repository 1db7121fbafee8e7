"""The data behind the page's interactive heat map."""

from typing import Any

from pivotlab.core.varieties import language_name
from pivotlab.report.results import Results
from pivotlab.report.wording import label


def explorer(results: Results) -> dict[str, Any]:
    """Return the data from which templates/explorer.js draws the interactive heat map.

    A direction is a pair of indices into the languages. A name from the user is never a key.
    """
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    tiers = results.languages_by_tier
    codes = [code for group in tiers.values() for code in group]
    place = {code: index for index, code in enumerate(codes)}
    metrics = list(dict.fromkeys([*results.metrics, *results.scores.metric]))
    texts = {}
    if "samples" in results:
        samples = results["samples"].fillna("")
        texts = samples.groupby(["system", "src", "tgt"]).text.agg(list).to_dict()

    systems = []
    for system, rows in results.with_remedies.groupby("system", sort=False):
        wide = rows.pivot(index=["src", "tgt"], columns="metric", values="score")
        wide = wide.reindex(columns=metrics).round(3).astype(object)
        cells = [
            [place[src], place[tgt], scores, texts.get((system, src, tgt), [])]
            for (src, tgt), *scores in wide.where(wide.notna(), None).itertuples()
        ]
        systems.append({"name": system, "cells": cells})
    return {
        "languages": [
            {
                "code": code,
                "name": language_name(code),
                "tier": label(tier),
                "references": texts.get(("", "", code), []),
            }
            for tier, group in tiers.items()
            for code in group
        ],
        "metrics": list(map(label, metrics)),
        "systems": systems,
        "colours": [to_hex(colormaps["viridis"](step / 63)) for step in range(64)],
    }
