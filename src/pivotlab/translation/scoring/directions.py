"""Score every translation system in every direction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import pandas as pd

from pivotlab.core.controls import COPY, UNRELATED
from pivotlab.core.settings import Section
from pivotlab.core.tables import read_table
from pivotlab.engines.model.layout import TRANSLATIONS
from pivotlab.runtime.console import log
from pivotlab.runtime.jobs import run_jobs
from pivotlab.translation.scoring.differences import by_length, sentences
from pivotlab.translation.scoring.doubts import warn_of_doubts
from pivotlab.translation.scoring.hypotheses import Key, find_hypotheses
from pivotlab.translation.scoring.metrics.comet import Comet, CometSettings
from pivotlab.translation.scoring.metrics.registry import FAULTS, METRICS, OFF_TARGET
from pivotlab.translation.scoring.significance import significance
from pivotlab.translation.scoring.targets import Output, Scored, Target, TargetScorer, Text
from pivotlab.translation.scoring.testsets import Direction, DirectionSet, parallel_sets

KEYS = ["system", "src", "tgt"]
_FIRST = [*KEYS, "bleu", "chrf", "spbleu", "comet", OFF_TARGET, "lines"]  # these keep their places
COLUMNS = [*_FIRST, *(name for name in METRICS if name not in _FIRST), *FAULTS]

Sets = Mapping[Direction, DirectionSet]


_NEURAL_GIGABYTES = 10  # for COMET, with its encoder and the embeddings that it keeps


class ScoreSettings(Section):
    spbleu: str | None = None  # flores200, or a SentencePiece model
    comet: CometSettings | None = None
    ter: bool = False  # its search for edits is slow
    references: Text = "raw"  # the paper scores against retokenised references

    def load_metrics(self) -> dict[str, Any]:
        """Map each enabled metric to its model, or None. Raise an error if a model is missing."""
        return {
            name: metric.load and metric.load(getattr(self, name))
            for name, metric in METRICS.items()
            if not metric.load or getattr(self, name)
        }


def _outputs(hypotheses: Mapping[Key, Path], sets: Sets, controls: bool) -> dict[Key, Output]:
    """Return the systems' outputs, and then the controls', each in the order of `sets`."""
    systems = dict.fromkeys(key[0] for key in hypotheses)
    keys = ((system, *pair) for system in systems for pair in sets)
    outputs = {
        key: Output(hypotheses[key], sets[key[1:]].length, sets[key[1:]].source)
        for key in keys
        if key in hypotheses
    }
    if not controls:
        return outputs
    outputs |= {(COPY, *pair): Output(x.source, x.length) for pair, x in sets.items() if x.source}
    return outputs | {
        (UNRELATED, *pair): Output(own.references[0], own.length, rotation=own.place)
        for pair, own in sets.items()
        if own.length != 1
    }


def score_directions(
    settings: ScoreSettings,
    sets: Sets,
    hypotheses: Mapping[Key, Path],
    detector: Path | None,
    baseline: str | None = None,
    controls: bool = True,
) -> dict[str, pd.DataFrame]:
    """Score the systems, and with `controls` also `copy` and `unrelated`, in each direction.

    `directions` has the scores, and `signatures` says how they were computed. `blocks` has each
    score without each block of test lines, in columns numbered from 1. `significance`, `sentences`
    and `lengths` compare the systems with `baseline`, which by default is the first.
    """
    outputs, metrics = _outputs(hypotheses, sets, controls), settings.load_metrics()
    counting = {name: loaded for name, loaded in metrics.items() if METRICS[name].counting}
    shared = defaultdict[tuple[str, tuple[Path, ...], int | None], dict[Key, Output]](dict)
    for key, output in outputs.items():
        shared[key[2], sets[key[1:]].references, output.length][key] = output
    targets = [Target(*x, y, settings.references, counting) for x, y in shared.items()]

    scored: dict[Key, Scored] = {}
    signed = defaultdict[tuple[str, str], dict[str, None]](dict)  # each signature's languages
    results = run_jobs("Scoring", TargetScorer(detector), targets)
    for target, result in zip(targets, results, strict=True):
        scored |= result[0]
        for signature in result[1].items():
            signed[signature][target.language] = None
    scored, languages = {key: scored[key] for key in outputs}, [x.language for x in targets]
    warn_of_doubts(found.doubts for found in scored.values())
    for name in (name for name in metrics if not METRICS[name].counting):
        with metrics[name] as model:
            for key, values in _model_scores(
                name, model, sets, outputs, settings.references
            ).items():
                scored[key].add_means(name, values)
            signed[name, model.signature()] = dict.fromkeys(filter(model.covers, languages))

    signatures = pd.DataFrame(
        {"system": system, "metric": metric, "signature": signature}
        | {"references": settings.references}
        | {"targets": "all" if set(codes) == set(languages) else " ".join(codes)}
        for system in dict.fromkeys(key[0] for key in outputs)
        for (metric, signature), codes in sorted(signed.items())
    )
    baseline = baseline or next(iter(hypotheses))[0]
    return _score_tables(scored) | {
        "signatures": signatures,
        "significance": significance({x: y.by_line for x, y in scored.items()}, sets, baseline),
        "lengths": by_length(scored),
        "sentences": sentences(scored, outputs, sets, baseline),
    }


def _score_tables(scored: Mapping[Key, Scored]) -> dict[str, pd.DataFrame]:
    table = pd.DataFrame(
        dict(zip(KEYS, key, strict=True), lines=found.lines, **found.faults)
        | {metric: scores[0] for metric, scores in found.blocks.items()}
        for key, found in scored.items()
    )
    blocks = pd.DataFrame(
        dict(zip(KEYS, key, strict=True), metric=metric)
        | {str(block): score for block, score in enumerate(scores[1:], 1)}
        for key, found in scored.items()
        for metric, scores in found.blocks.items()
    )
    if blocks.isna().any(axis=None):  # some test sets have too few lines for as many blocks
        blocks = blocks[[*KEYS, "metric"]]
    table = table.reindex(columns=COLUMNS).astype(dict.fromkeys(FAULTS, "Int64"))
    return {"directions": table, "blocks": blocks}


def _model_scores(
    name: str, model: Comet, sets: Sets, outputs: Mapping[Key, Output], text: Text
) -> dict[Key, list[float]]:
    """Return a score for each line, against the first reference."""
    label, languages = METRICS[name].label, dict.fromkeys(x for pair in sets for x in pair)
    if lacking := [code for code in languages if not model.covers(code)]:
        log.info("%s does not cover %s: no score in their directions", label, ", ".join(lacking))
    covered = [key for key in outputs if all(map(model.covers, key[1:]))]

    def score(key: Key) -> list[float]:
        own = sets[key[1:]]
        assert own.source
        sides = Output(own.source, own.length), outputs[key], Output(own.references[0], own.length)
        texts = (x.read(code, text) for x, code in zip(sides, (*key[1:], key[2]), strict=True))
        return model.line_scores(*texts)

    # On a CPU, use one process with all cores: each extra process would re-encode the references.
    scores = run_jobs(
        f"Scoring with {label}",
        score,
        covered,
        model=True,
        cpu_limit=1,
        gigabytes=_NEURAL_GIGABYTES,
    )
    return dict(zip(covered, scores, strict=True))


def score_translations(
    settings: ScoreSettings,
    references: Mapping[str, Path],
    translations: Sequence[Path],
    detector: Path | None,
    baseline: str | None = None,
) -> dict[str, pd.DataFrame]:
    """Run `score_directions` on the engine's output, and add its decoding counts and settings."""
    ordered: dict[Key, Path] = {}
    made, counted = [], []
    for folder in translations:
        if not (facts := TRANSLATIONS.read(folder))["systems"]:
            continue
        found = find_hypotheses(folder, references)
        counted.append(read_table(folder / "counts.csv"))
        for name, system in facts["systems"].items():
            ordered |= {key: path for key, path in found.items() if key[0] == name}
            runtime = system.get("runtime", facts["runtime"])
            made.append(
                {"system": name, "checkpoint": system["checkpoint"]}
                | {"beam": facts["decoding"]["beam"]}
                | {key: runtime.get(key) for key in ("backend", "precision")}
            )
    present = {key[1:] for key in ordered}
    directions = (pair for pair in permutations(references, 2) if pair in present)
    sets = parallel_sets([references], directions, ordered.values())
    tables = score_directions(settings, sets, ordered, detector, baseline)

    counts = pd.concat(counted).merge(signed := pd.DataFrame(made))
    counts["unknown"] = 100 * counts.unknown_pieces / counts.pieces
    notes = ["in_parts", "cut", "unknown", "failed", "precision"]
    added = {"directions": counts.reindex(columns=[*KEYS, *notes]), "signatures": signed}
    return tables | {name: tables[name].merge(more, how="left") for name, more in added.items()}
