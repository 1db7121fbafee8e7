"""Score every translation system in every direction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import pandas as pd

from pivotlab.core.controls import COPY, UNRELATED
from pivotlab.core.files import read_lines
from pivotlab.core.settings import Section
from pivotlab.core.tables import read_table
from pivotlab.engines.model.layout import TRANSLATIONS
from pivotlab.runtime.console import log
from pivotlab.runtime.jobs import run_jobs
from pivotlab.translation.scoring.differences import by_length, sentences
from pivotlab.translation.scoring.hypotheses import (
    Direction,
    DirectionSet,
    Key,
    find_hypotheses,
    parallel_sets,
)
from pivotlab.translation.scoring.metrics.comet import Comet, CometSettings
from pivotlab.translation.scoring.metrics.registry import FAULTS, METRICS, OFF_TARGET
from pivotlab.translation.scoring.output_checks import warn_of_doubts
from pivotlab.translation.scoring.significance import significance
from pivotlab.translation.scoring.targets import (
    JobScorer,
    Output,
    Scores,
    ScoringJob,
    Text,
    in_form,
)

KEYS = ["system", "src", "tgt"]
# Further metrics follow these columns, so that adding one moves none of them.
_FIRST_COLUMNS = [*KEYS, "bleu", "chrf", "spbleu", "comet", OFF_TARGET, "lines"]
COLUMNS = [*_FIRST_COLUMNS, *(name for name in METRICS if name not in _FIRST_COLUMNS), *FAULTS]
_DECODING_COLUMNS = ["in_parts", "cut", "unknown", "failed", "precision"]
_NEURAL_GIGABYTES = 10  # for COMET, with its encoder and the embeddings that it keeps

Sets = Mapping[Direction, DirectionSet]


class ScoreSettings(Section):
    spbleu: str | None = None  # flores200, or a SentencePiece model
    comet: CometSettings | None = None
    ter: bool = False  # off by default, because its search for edits is slow
    references: Text = "raw"  # the paper scores against retokenised references

    def load_metrics(self) -> dict[str, Any]:
        """Map each enabled metric to its model, or None. Raise an error if a model is missing."""
        models: dict[str, Any] = {}
        for name, metric in METRICS.items():
            if metric.load is None:
                models[name] = None
            elif getattr(self, name):
                models[name] = metric.load(getattr(self, name))
        return models


def score_directions(
    settings: ScoreSettings,
    sets: Sets,
    hypotheses: Mapping[Key, Path],
    detector: Path | None,
    baseline: str | None = None,
    controls: bool = True,
) -> dict[str, pd.DataFrame]:
    """Score the systems, and with `controls` also `copy` and `unrelated`, in each direction.

    Return these tables. `directions` has the scores, and `signatures` says how they were computed.
    `blocks` has each score without each block of test lines, in columns numbered from 1.
    `significance`, `sentences` and `lengths` compare the systems with `baseline`, which by default
    is the first.
    """
    systems = list(dict.fromkeys(key.system for key in hypotheses))
    baseline = baseline or systems[0]
    outputs = _system_outputs(systems, hypotheses, sets)
    if controls:
        outputs |= _control_outputs(sets)
    metrics = settings.load_metrics()
    counting = {name: model for name, model in metrics.items() if METRICS[name].counting}
    neural = {name: model for name, model in metrics.items() if name not in counting}

    jobs = _jobs(outputs, sets, settings.references, counting)
    results = run_jobs("Scoring", JobScorer(detector), jobs)
    scores: dict[Key, Scores] = {}
    # A signature can differ between target languages, as BLEU's tokeniser does.
    signature_languages = defaultdict[tuple[str, str], list[str]](list)
    for job, (job_scores, signatures) in zip(jobs, results, strict=True):
        scores.update(job_scores)
        for name, signature in signatures.items():
            signature_languages[name, signature].append(job.language)
    scores = {key: scores[key] for key in outputs}
    warn_of_doubts(measured.doubts for measured in scores.values())

    for name, model in neural.items():
        with model:
            line_scores = _neural_scores(name, model, sets, outputs, settings.references)
            covered = [job.language for job in jobs if model.covers(job.language)]
            signature_languages[name, model.signature()] = covered
        for key, values in line_scores.items():
            scores[key].add_means(name, values)

    by_line = {key: measured.by_line for key, measured in scores.items()}
    return {
        "directions": _directions_table(scores),
        "blocks": _blocks_table(scores),
        "signatures": _signatures_table(list(scores), signature_languages, settings.references),
        "significance": significance(by_line, sets, baseline),
        "lengths": by_length(scores),
        "sentences": sentences(scores, outputs, sets, baseline),
    }


def _system_outputs(
    systems: list[str], hypotheses: Mapping[Key, Path], sets: Sets
) -> dict[Key, Output]:
    """Return one system's outputs after another's, each in the order of `sets`."""
    outputs = {}
    for system in systems:
        for direction, testset in sets.items():
            key = Key(system, *direction)
            if key in hypotheses:
                outputs[key] = Output(hypotheses[key], testset.length, testset.source)
    return outputs


def _control_outputs(sets: Sets) -> dict[Key, Output]:
    """Return the outputs of `copy`, which are the sources, and of `unrelated`."""
    outputs = {}
    for direction, testset in sets.items():
        if testset.source:
            outputs[Key(COPY, *direction)] = Output(testset.source, testset.length)
    for direction, testset in sets.items():
        if testset.length != 1:  # a single line has no other line to stand in for it
            rotated = Output(testset.references[0], testset.length, rotation=testset.rotation)
            outputs[Key(UNRELATED, *direction)] = rotated
    return outputs


def _jobs(
    outputs: Mapping[Key, Output], sets: Sets, text: Text, metrics: dict[str, Any]
) -> list[ScoringJob]:
    """Put the outputs that share their references into one job."""
    jobs: dict[object, ScoringJob] = {}
    for key, output in outputs.items():
        shared = key.target, sets[key.direction].references, output.length
        if shared not in jobs:
            jobs[shared] = ScoringJob(*shared, outputs={}, text=text, metrics=metrics)
        jobs[shared].outputs[key] = output
    return list(jobs.values())


def _neural_scores(
    name: str, model: Comet, sets: Sets, outputs: Mapping[Key, Output], text: Text
) -> dict[Key, list[float]]:
    """Score each line against its first reference, in the directions that the model covers."""
    label = METRICS[name].label
    languages = dict.fromkeys(language for direction in sets for language in direction)
    uncovered = [language for language in languages if not model.covers(language)]
    if uncovered:
        log.info("%s does not cover %s: no score in their directions", label, ", ".join(uncovered))
    covered = [key for key in outputs if model.covers(key.source) and model.covers(key.target)]

    def score(key: Key) -> list[float]:
        testset = sets[key.direction]
        assert testset.source
        return model.line_scores(
            in_form(read_lines(testset.source)[: testset.length], key.source, text),
            in_form(outputs[key].read(), key.target, text),
            in_form(read_lines(testset.references[0])[: testset.length], key.target, text),
        )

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


def _directions_table(scores: Mapping[Key, Scores]) -> pd.DataFrame:
    rows = []
    for key, measured in scores.items():
        row: dict[str, object] = dict(zip(KEYS, key, strict=True))
        row.update(measured.faults, lines=measured.lines)
        row.update({metric: values[0] for metric, values in measured.blocks.items()})
        rows.append(row)
    return pd.DataFrame(rows).reindex(columns=COLUMNS).astype(dict.fromkeys(FAULTS, "Int64"))


def _blocks_table(scores: Mapping[Key, Scores]) -> pd.DataFrame:
    rows = []
    for key, measured in scores.items():
        for metric, values in measured.blocks.items():
            row: dict[str, object] = dict(zip(KEYS, key, strict=True), metric=metric)
            row.update({str(block): values[block] for block in range(1, len(values))})
            rows.append(row)
    table = pd.DataFrame(rows)
    if table.isna().any(axis=None):  # some test sets have too few lines for as many blocks
        return table[[*KEYS, "metric"]]
    return table


def _signatures_table(
    keys: list[Key], signature_languages: Mapping[tuple[str, str], list[str]], text: Text
) -> pd.DataFrame:
    all_targets = {key.target for key in keys}
    rows = []
    for system in dict.fromkeys(key.system for key in keys):
        for (metric, signature), languages in sorted(signature_languages.items()):
            targets = "all" if set(languages) == all_targets else " ".join(dict.fromkeys(languages))
            rows.append((system, metric, signature, text, targets))
    return pd.DataFrame(rows, columns=["system", "metric", "signature", "references", "targets"])


def score_translations(
    settings: ScoreSettings,
    references: Mapping[str, Path],
    translations: Sequence[Path],
    detector: Path | None,
    baseline: str | None = None,
) -> dict[str, pd.DataFrame]:
    """Score folders of translations that pivotlab made, on a multi-parallel test set.

    Return the tables of `score_directions`, with each system's decoding settings added to
    `signatures`, and its counts of lines that were split, cut or failed to `directions`.
    """
    hypotheses: dict[Key, Path] = {}
    decoding_rows, count_tables = [], []
    for folder in translations:
        manifest = TRANSLATIONS.read(folder)
        if not manifest["systems"]:
            continue
        files = find_hypotheses(folder, references)
        count_tables.append(read_table(folder / "counts.csv"))
        for name, system in manifest["systems"].items():
            hypotheses.update({key: path for key, path in files.items() if key.system == name})
            runtime = system.get("runtime", manifest["runtime"])
            decoding_rows.append(
                {
                    "system": name,
                    "checkpoint": system["checkpoint"],
                    "beam": manifest["decoding"]["beam"],
                    "backend": runtime.get("backend"),
                    "precision": runtime.get("precision"),
                }
            )
    translated = {key.direction for key in hypotheses}
    directions = [direction for direction in permutations(references, 2) if direction in translated]
    sets = parallel_sets([references], directions, hypotheses.values())
    tables = score_directions(settings, sets, hypotheses, detector, baseline)

    decoding = pd.DataFrame(decoding_rows)
    counts = pd.concat(count_tables).merge(decoding)
    counts["unknown"] = 100 * counts.unknown_pieces / counts.pieces
    counts = counts.reindex(columns=[*KEYS, *_DECODING_COLUMNS])
    tables["directions"] = tables["directions"].merge(counts, how="left")
    tables["signatures"] = tables["signatures"].merge(decoding, how="left")
    return tables
