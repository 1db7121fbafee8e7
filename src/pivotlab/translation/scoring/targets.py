"""Score all the outputs in one target language, whose references are analysed only once."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pivotlab.core.controls import CONTROLS, unrelated_lines
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.core.varieties import any_language, is_unspaced
from pivotlab.engines.model.conventions import retokenise
from pivotlab.translation.corpus.traces import Doubt
from pivotlab.translation.scoring.detection.detector import Detector
from pivotlab.translation.scoring.hypotheses import Key
from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Numbers
from pivotlab.translation.scoring.metrics.registry import METRICS, OFF_TARGET
from pivotlab.translation.scoring.output_checks import OutputChecks, count_faults
from pivotlab.translation.scoring.significance import LineScores

# The form in which text is scored: as it stands, or tokenised as by Tan and Monz.
Text = Literal["raw", "retokenised"]

LENGTH_RANGES = (1, 11, 21, 31, 51)  # the fewest words in each range of reference lengths
_LETTERS_PER_WORD = 3  # in a script without spaces
# The jackknife's intervals leave out each block of test lines in turn. A block is a run of
# consecutive lines, so that the sentences of one article are mostly left out together.
BLOCKS = 20  # a test set with fewer lines has one block per line


def in_form(lines: list[str], language: str, text: Text) -> list[str]:
    """Return lines in the form in which they are scored."""
    return lines if text == "raw" else [retokenise(line, language) for line in lines]


@dataclass(frozen=True)
class Output:
    """The file that holds one system's translations in one direction."""

    path: Path
    length: int | None  # the number of test lines
    source: Path | None = None
    rotation: float | None = None  # for the control `unrelated`, which rotates the reference file

    def read(self) -> list[str]:
        lines = read_lines(self.path)[: self.length]
        return lines if self.rotation is None else unrelated_lines(lines, self.rotation)


class LengthScore(NamedTuple):
    """A score on the lines whose references lie in one range of lengths."""

    metric: str
    fewest_words: int
    lines: int
    score: float


@dataclass
class Scores:
    """All that is measured of one system in one direction.

    A control system has only `lines` and `blocks`.
    """

    lines: int
    # By metric: the score on all lines, followed by the score without each block of lines.
    blocks: dict[str, list[float]] = field(default_factory=dict)
    by_line: dict[str, LineScores] = field(default_factory=dict)  # by metric, for paired tests
    by_length: list[LengthScore] = field(default_factory=list)
    sentence_chrf: NDArray[np.float32] | None = None
    checksums: NDArray[np.uint32] | None = None  # of each line of the output
    faults: dict[str, int | None] = field(default_factory=dict)
    doubts: dict[Path, list[Doubt]] = field(default_factory=dict)  # on the output and references
    # If there are several references: the scores against each of them alone, by metric.
    by_reference: list[dict[str, float]] = field(default_factory=list)

    def add_counts(
        self, name: str, metric: CountingMetric, counts: Numbers, length_ranges: Numbers
    ) -> None:
        """Add a metric that is computed from counts of the shape [lines, statistics]."""
        self.blocks[name] = [metric.from_sums(sums) for sums in block_sums(counts).tolist()]
        if self.checksums is None:
            return
        if len(counts) > 1:
            left_out = metric.from_many_sums(counts.sum(axis=0) - counts)
        else:
            left_out = np.zeros(1)
        self.by_line[name] = LineScores(self.blocks[name][0], left_out, self.checksums)
        for fewest_words in np.unique(length_ranges).tolist():
            in_range = counts[length_ranges == fewest_words]
            score = metric.from_sums(in_range.sum(axis=0).tolist())
            self.by_length.append(LengthScore(name, fewest_words, len(in_range), score))
        if name == "chrf":
            self.sentence_chrf = metric.from_many_sums(counts).astype(np.float32)

    def add_means(self, name: str, values: Sequence[float]) -> None:
        """Add a metric that is 100 times the mean of a value for each line."""
        self.blocks[name] = block_percentages(values)
        if self.checksums is not None:
            left_out = 100 * (sum(values) - np.array(values, float)) / max(1, len(values) - 1)
            self.by_line[name] = LineScores(self.blocks[name][0], left_out, self.checksums)

    def add_segments(self, name: str, segments: NDArray[np.float64]) -> None:
        """Add the mean of a score for each line, which is NaN where a line has none.

        The blocks divide the scored lines, as those may all lie in one part of the test set.
        """
        self.by_line[name] = LineScores.of_segments(segments)
        means = [value / 100 for value in block_percentages(segments[~np.isnan(segments)].tolist())]
        count = len(block_sums(np.zeros(len(segments))))
        self.blocks[name] = means + means[:1] * (count - len(means))


@dataclass(frozen=True)
class ScoringJob:
    """The outputs, of any system and from any source language, that share their references."""

    language: str
    references: tuple[Path, ...]
    length: int | None  # the number of test lines
    outputs: dict[Key, Output]
    text: Text
    metrics: dict[str, Any]  # the counting metrics, each with its loaded model or None


def score_job(
    job: ScoringJob, detector: Detector | None
) -> tuple[dict[Key, Scores], dict[str, str]]:
    """Return each output's scores, and each metric's signature."""

    @cache
    def read(path: Path) -> list[str]:
        return read_lines(path)[: job.length]

    checks = OutputChecks({path: read(path) for path in job.references}, job.language)
    references, *further = [in_form(read(path), job.language, job.text) for path in job.references]
    length_ranges = _length_ranges(references, job.language)
    metrics = _metrics(job, references, further)
    by_reference = [_metrics(job, own, []) for own in (references, *further)] if further else []

    results = {}
    for key, output in job.outputs.items():
        raw_lines = output.read()
        lines = in_form(raw_lines, job.language, job.text)
        scores = Scores(len(lines))
        if key.system not in CONTROLS:
            sources = read(output.source) if output.source else None
            scores.faults = count_faults(lines, references, sources)
            scores.checksums = np.array([zlib.crc32(line.encode()) for line in lines], np.uint32)
        for name, metric in metrics.items():
            try:
                counts = metric.checked_statistics(lines)
            except PivotlabError as error:
                raise PivotlabError(f"{output.path}, {error}") from None
            scores.add_counts(name, metric, counts, length_ranges)
        if key.system not in CONTROLS:
            for alone in by_reference:
                scores.by_reference.append({name: alone[name].score(lines) for name in alone})
        if scores.sentence_chrf is not None:
            on_output = checks.on_output(raw_lines, scores.sentence_chrf)
            scores.doubts = {**checks.on_references, output.path: on_output}
        if detector and detector.is_reliable(job.language):
            target = any_language(job.language)
            detected = detector.identifier.languages(raw_lines)
            scores.add_means(OFF_TARGET, [language != target for language in detected])
        results[key] = scores
    return results, {name: metric.signature for name, metric in metrics.items()}


def _metrics(
    job: ScoringJob, references: list[str], further: list[list[str]]
) -> dict[str, CountingMetric]:
    metrics = {}
    for name, model in job.metrics.items():
        metric_class = METRICS[name].counting
        assert metric_class is not None
        metrics[name] = metric_class(references, job.language, model).with_references(further)
    return metrics


def _length_ranges(references: list[str], language: str) -> Numbers:
    """Return the range of lengths that each reference lies in, named by its fewest words."""
    if is_unspaced(language):
        words = [len(line) // _LETTERS_PER_WORD for line in references]
    else:
        words = [len(line.split()) for line in references]
    return np.array(LENGTH_RANGES)[np.digitize(words, LENGTH_RANGES[1:])]


@dataclass
class JobScorer:
    """`score_job` as a function for `run_jobs`, which loads the detector once in each process."""

    detector_folder: Path | None

    @cached_property
    def _detector(self) -> Detector | None:
        return Detector.read(self.detector_folder) if self.detector_folder else None

    def __call__(self, job: ScoringJob) -> tuple[dict[Key, Scores], dict[str, str]]:
        return score_job(job, self._detector)


def block_sums(statistics: NDArray[Any], blocks: int = BLOCKS) -> NDArray[Any]:
    """Sum [lines, statistics] over all lines, then over all but each block: [1 + blocks, ...]."""
    total = statistics.sum(axis=0, keepdims=True)
    blocks = min(blocks, len(statistics))
    if blocks < 2:
        return np.asarray(total)
    starts = np.arange(blocks) * len(statistics) // blocks
    return np.concatenate([total, total - np.add.reduceat(statistics, starts)])


def block_percentages(values: Sequence[float]) -> list[float]:
    """Return 100 times the mean of per-line values: over all lines, then without each block."""
    sums, lines = block_sums(np.column_stack([values, np.ones(len(values))])).T
    return list(100 * sums / lines)
