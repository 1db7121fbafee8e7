"""Score every translation system in every direction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pivotlab.core.controls import COPY, UNRELATED
from pivotlab.core.files import read_lines
from pivotlab.core.settings import Section
from pivotlab.runtime.console import log
from pivotlab.runtime.jobs import run_jobs
from pivotlab.translation.scoring.differences import by_length, sentences
from pivotlab.translation.scoring.hypotheses import (
    Direction,
    DirectionSet,
    Key,
)
from pivotlab.translation.scoring.metric_agreement import metric_agreement
from pivotlab.translation.scoring.metrics.comet import Comet, CometSettings
from pivotlab.translation.scoring.metrics.registry import FAULTS, METRICS, OFF_TARGET, is_human
from pivotlab.translation.scoring.names import file_names
from pivotlab.translation.scoring.output_checks import warn_of_doubts
from pivotlab.translation.scoring.ranks import rank_tables
from pivotlab.translation.scoring.significance import LineScores, PairedTests, significance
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
_FIRST_COLUMNS = [*KEYS, "bleu", "chrf", "spbleu", "comet", OFF_TARGET, "lines", "ter"]
_NEURAL_GIGABYTES = 10  # for COMET, with its encoder and the embeddings that it keeps

Sets = Mapping[Direction, DirectionSet]
Segments = Mapping[Key, Mapping[str, NDArray[np.float64]]]  # by metric, a score for each line


class ScoreSettings(Section):
    spbleu: str | None = None  # flores200, or a SentencePiece model
    comet: CometSettings | None = None
    ter: bool = False  # off by default, because its search for edits is slow
    chrf_plain: bool = False  # chrF without n-grams of words, as WMT publishes it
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


@dataclass(frozen=True)
class Measurements:
    """All that is measured of some systems' outputs, before the systems are compared."""

    outputs: dict[Key, Output]
    scores: dict[Key, Scores]
    signatures: pd.DataFrame
    # The human translations that segment scores cover. They have no output, and no other score.
    translators: dict[Key, dict[str, LineScores]] = field(default_factory=dict)

    def add_segments(self, segments: Segments) -> None:
        for key, by_metric in segments.items():
            for name, values in by_metric.items():
                if key in self.scores:
                    self.scores[key].add_segments(name, values)
                else:
                    self.translators.setdefault(key, {})[name] = LineScores.of_segments(values)


def score_directions(
    settings: ScoreSettings,
    sets: Sets,
    hypotheses: Mapping[Key, Path],
    detector: Path | None,
    baseline: str | None = None,
    controls: bool = True,
    segments: Segments | None = None,
) -> dict[str, pd.DataFrame]:
    """Score the systems, and with `controls` also `copy` and `unrelated`, in each direction.

    `segments` adds scores that were made elsewhere. Return the tables of `score_tables`.
    """
    run = measure(settings, sets, hypotheses, detector, controls)
    run.add_segments(segments or {})
    return score_tables([run], sets, baseline)


def measure(
    settings: ScoreSettings,
    sets: Sets,
    hypotheses: Mapping[Key, Path],
    detector: Path | None,
    controls: bool,
) -> Measurements:
    """Compute every metric on every output."""
    systems = list(dict.fromkeys(key.system for key in hypotheses))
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

    signatures = _signatures_table(list(scores), signature_languages, settings.references)
    return Measurements(outputs, scores, signatures)


def score_tables(
    runs: Sequence[Measurements], sets: Sets, baseline: str | None = None
) -> dict[str, pd.DataFrame]:
    """Tabulate and compare the systems. `runs` has the measurements of each training seed.

    The first run has every system, and any further run has those that have further seeds.
    `directions` has the scores, run by run, and `signatures` says how they were computed.
    `blocks` has the same scores without each block of test lines, in columns numbered from 1.
    `significance`, `lengths` and `sentences` compare the systems with `baseline`, which by default
    is the first. `sentences` quotes the first run, and the other two average over the seeds.
    `ranks` ranks all systems, by the tests in `pairs`. With people's scores there is also
    `metric_agreement`, and with several references `by_reference`.
    """
    first = runs[0]
    baseline = baseline or next(iter(first.scores)).system
    scores = [(key, measured) for run in runs for key, measured in run.scores.items()]
    by_line = {}
    for key, measured in first.scores.items():
        seeds = [run.scores[key].by_line for run in runs if key in run.scores]
        by_line[key] = {
            metric: LineScores.mean([seed[metric] for seed in seeds]) for metric in measured.by_line
        }
    by_line |= first.translators
    tests = PairedTests(by_line, sets)
    translators = {key.system for key in first.translators}
    tables = {
        "directions": _directions_table(scores),
        "blocks": _blocks_table(scores),
        "signatures": first.signatures,
        "significance": significance(tests, baseline, translators),
        **rank_tables(tests, translators),
        "lengths": by_length(scores),
        "sentences": sentences(first.scores, first.outputs, sets, baseline),
    }
    if any(is_human(metric) for measured in by_line.values() for metric in measured):
        tables["metric_agreement"] = metric_agreement(by_line, sets, tables["pairs"])
    if any(measured.by_reference for measured in first.scores.values()):
        tables["by_reference"] = _reference_table(first.scores, sets)
    return tables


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


def _directions_table(scores: Sequence[tuple[Key, Scores]]) -> pd.DataFrame:
    rows = []
    for key, measured in scores:
        row: dict[str, object] = dict(zip(KEYS, key, strict=True))
        row.update(measured.faults, lines=measured.lines)
        row.update({metric: values[0] for metric, values in measured.blocks.items()})
        rows.append(row)
    measured_names = dict.fromkeys(name for _, measured in scores for name in measured.blocks)
    further = [name for name in measured_names if name not in _FIRST_COLUMNS]
    columns = [*_FIRST_COLUMNS, *further, *FAULTS]
    return pd.DataFrame(rows).reindex(columns=columns).astype(dict.fromkeys(FAULTS, "Int64"))


def _reference_table(scores: Mapping[Key, Scores], sets: Sets) -> pd.DataFrame:
    names = {
        direction: file_names(testset.references) or list(map(str, testset.references))
        for direction, testset in sets.items()
    }
    rows = []
    for key, measured in scores.items():
        for name, values in zip(names[key.direction], measured.by_reference, strict=False):
            rows.append({**dict(zip(KEYS, key, strict=True)), "reference": name, **values})
    return pd.DataFrame(rows)


def _blocks_table(scores: Sequence[tuple[Key, Scores]]) -> pd.DataFrame:
    rows = []
    for key, measured in scores:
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
