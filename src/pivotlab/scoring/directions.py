"""Score every translation system in every direction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from pivotlab.core.controls import COPY, UNRELATED, unrelated_lines
from pivotlab.core.files import read_lines
from pivotlab.core.settings import Section
from pivotlab.core.tables import read_table
from pivotlab.corpus.conventions import retokenise
from pivotlab.mt.model.layout import TRANSLATIONS
from pivotlab.runtime.console import log
from pivotlab.runtime.jobs import run_jobs
from pivotlab.scoring.blocks import block_percentages
from pivotlab.scoring.detection.detector import Detector
from pivotlab.scoring.hypotheses import Key, find_hypotheses
from pivotlab.scoring.metrics.comet import Comet, CometSettings
from pivotlab.scoring.metrics.registry import METRICS

KEYS = ["system", "src", "tgt"]
COLUMNS = [*KEYS, *METRICS, "off_target", "lines"]

Text = Literal["raw", "retokenised"]
Scores = dict[Key, dict[str, list[float]]]  # by metric: on all lines, then without each block


class ScoreSettings(Section):
    spbleu: str | None = None  # flores200, or a SentencePiece model
    comet: CometSettings | None = None
    references: Text = "raw"  # the paper scores against retokenised references

    def load_metrics(self) -> dict[str, Any]:
        """Map each enabled metric to its model, or None. Raise an error if a model is missing."""
        return {
            name: metric.load and metric.load(getattr(self, name))
            for name, metric in METRICS.items()
            if not metric.load or getattr(self, name)
        }


@dataclass(frozen=True)
class _Output:
    """The file that holds one system's translations in one direction."""

    path: Path
    rotation: float | None = None  # for the control `unrelated`, which rotates the reference file

    def read(self, language: str, text: Text = "raw") -> list[str]:
        lines = read_lines(self.path)
        if self.rotation is not None:
            lines = unrelated_lines(lines, self.rotation)
        return lines if text == "raw" else [retokenise(line, language) for line in lines]


@dataclass(frozen=True)
class _Target:
    """A scoring job that covers every system's output into one target language."""

    language: str
    references: Path
    outputs: dict[Key, _Output]
    text: Text
    metrics: dict[str, Any]  # the count-based metrics, each with its loaded model or None
    detector: Path | None

    def score(self) -> tuple[Scores, dict[str, str]]:
        references = _Output(self.references).read(self.language, self.text)
        scorers = {
            name: kind(references, self.language, loaded)
            for name, loaded in self.metrics.items()
            if (kind := METRICS[name].counting)
        }
        detector = Detector.read(self.detector) if self.detector else None
        scores: Scores = {}
        for key, output in self.outputs.items():
            lines = output.read(self.language, self.text)
            scores[key] = {name: scorer.block_scores(lines) for name, scorer in scorers.items()}
            if detector and self.language in detector.reliable:
                found = detector.identifier.languages(output.read(self.language))
                scores[key]["off_target"] = block_percentages([x != self.language for x in found])
        return scores, {name: scorer.signature for name, scorer in scorers.items()}


def _with_controls(
    hypotheses: Mapping[Key, Path], references: Mapping[str, Path], lines: int
) -> dict[Key, _Output]:
    outputs = {key: _Output(path) for key, path in hypotheses.items()}
    directions = dict.fromkeys(key[1:] for key in hypotheses)
    outputs |= {(COPY, src, tgt): _Output(references[src]) for src, tgt in directions}
    if any(key[0] == UNRELATED for key in hypotheses):
        log.warning("Your system %s replaces the control of that name; rename it", UNRELATED)
    elif lines > 1:  # each source language gets its own rotation, so chance matches average out
        places = {code: index / len(references) for index, code in enumerate(references)}
        outputs |= {(UNRELATED, x, y): _Output(references[y], places[x]) for x, y in directions}
    return outputs


def score_directions(
    settings: ScoreSettings,
    references: Mapping[str, Path],
    hypotheses: Mapping[Key, Path],
    detector: Path | None,
) -> dict[str, pd.DataFrame]:
    """Score the systems and the two control systems, `copy` and `unrelated`, in each direction.

    Return three tables: `directions` has the scores, `signatures` says how they were computed, and
    `blocks` has each score without each block of test lines, in columns numbered from 1.
    """
    lines = len(read_lines(next(iter(references.values()))))
    files = _with_controls(hypotheses, references, lines)
    systems, languages = list(dict.fromkeys(key[0] for key in files)), list(references)
    order = sorted(files, key=lambda x: (systems.index(x[0]), *map(languages.index, x[1:])))
    metrics = settings.load_metrics()
    counting = {name: loaded for name, loaded in metrics.items() if METRICS[name].counting}
    targets = [
        _Target(code, references[code], into, settings.references, counting, detector)
        for code in languages
        if (into := {key: files[key] for key in order if key[2] == code})
    ]

    rows: Scores = {}
    signed = defaultdict(list)  # the target languages of each (metric, signature)
    for target, result in zip(targets, run_jobs("Scoring", _Target.score, targets), strict=True):
        rows |= result[0]
        for signature in result[1].items():
            signed[signature].append(target.language)
    for name in (name for name in metrics if not METRICS[name].counting):
        with metrics[name] as model:
            found = _model_scores(name, model, references, files, settings.references)
            for key, score in found.items():
                rows[key][name] = score
            signed[name, model.signature()] = [
                x.language for x in targets if model.covers(x.language)
            ]

    table = pd.DataFrame(
        dict(zip(KEYS, key, strict=True), lines=lines) | {x: y[0] for x, y in rows[key].items()}
        for key in order
    )
    blocks = pd.DataFrame(
        dict(zip(KEYS, key, strict=True), metric=metric)
        | {str(block): score for block, score in enumerate(scores[1:], 1)}
        for key in order
        for metric, scores in rows[key].items()
    )
    signatures = pd.DataFrame(
        {"system": system, "metric": metric, "signature": signature}
        | {"references": settings.references}
        | {"targets": "all" if len(codes) == len(targets) else " ".join(codes)}
        for system in systems
        for (metric, signature), codes in sorted(signed.items())
    )
    table = table.reindex(columns=COLUMNS)
    return {"directions": table, "signatures": signatures, "blocks": blocks}


def _model_scores(
    name: str,
    model: Comet,
    references: Mapping[str, Path],
    files: Mapping[Key, _Output],
    text: Text,
) -> dict[Key, list[float]]:
    label = METRICS[name].label
    if lacking := [code for code in references if not model.covers(code)]:
        log.info("%s does not cover %s: no score in their directions", label, ", ".join(lacking))
    covered = [key for key in files if all(map(model.covers, key[1:]))]
    lines = {code: _Output(path).read(code, text) for code, path in references.items()}

    def score(key: Key) -> list[float]:
        sides = lines[key[1]], files[key].read(key[2], text), lines[key[2]]
        return block_percentages(model.line_scores(*sides))

    # On a CPU, use one process with all cores: each extra process would re-encode the references.
    scores = run_jobs(f"Scoring with {label}", score, covered, model=True, cpu_limit=1)
    return dict(zip(covered, scores, strict=True))


def score_translations(
    settings: ScoreSettings,
    references: Mapping[str, Path],
    translations: Sequence[Path],
    detector: Path | None,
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
    tables = score_directions(settings, references, ordered, detector)

    counts = pd.concat(counted).merge(signed := pd.DataFrame(made))
    counts["unknown"] = 100 * counts.unknown_pieces / counts.pieces
    notes = ["in_parts", "cut", "unknown", "precision"]
    added = {"directions": counts[[*KEYS, *notes]], "signatures": signed}
    return tables | {name: tables[name].merge(more, how="left") for name, more in added.items()}
