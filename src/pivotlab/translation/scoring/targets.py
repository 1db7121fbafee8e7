"""One job of scoring: every system's output for the directions that share their references."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pivotlab.core.controls import CONTROLS, unrelated_lines
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.core.varieties import any_language, find_group, is_unspaced
from pivotlab.engines.model.conventions import retokenise
from pivotlab.translation.corpus.traces import Doubt
from pivotlab.translation.scoring.blocks import block_percentages, block_sums
from pivotlab.translation.scoring.detection.detector import Detector
from pivotlab.translation.scoring.doubts import OutputChecks
from pivotlab.translation.scoring.faults import count_faults
from pivotlab.translation.scoring.hypotheses import Key
from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Numbers
from pivotlab.translation.scoring.metrics.registry import METRICS, OFF_TARGET
from pivotlab.translation.scoring.significance import LineScores

Text = Literal["raw", "retokenised"]

LENGTHS = (1, 11, 21, 31, 51)  # the least number of words in each range of reference lengths
_LETTERS = 3  # that count as a word in a script without spaces


@dataclass(frozen=True)
class Output:
    """The file that holds one system's translations in one direction."""

    path: Path
    length: int | None  # the number of test lines
    source: Path | None = None
    rotation: float | None = None  # for the control `unrelated`, which rotates the reference file

    def read(self, language: str, text: Text = "raw") -> list[str]:
        lines = read_lines(self.path)[: self.length]
        if self.rotation is not None:
            lines = unrelated_lines(lines, self.rotation)
        return lines if text == "raw" else [retokenise(line, language) for line in lines]


@dataclass
class Scored:
    """What is measured of one system in one direction. A control has only `lines` and `blocks`."""

    lines: int
    blocks: dict[str, list[float]] = field(default_factory=dict)  # on all lines, then without each
    by_line: dict[str, LineScores] = field(default_factory=dict)
    by_length: list[tuple[str, int, int, float]] = field(
        default_factory=list
    )  # metric, from, lines
    faults: dict[str, int | None] = field(default_factory=dict)
    sentences: Any = None  # each line's own chrF++
    texts: Any = None  # a checksum of each line
    doubts: dict[Path, list[Doubt]] = field(default_factory=dict)  # on the output and references

    def add_means(self, metric: str, values: Sequence[float]) -> None:
        """Add a metric that is 100 times the mean of a value for each line."""
        self.blocks[metric] = block_percentages(values)
        if self.texts is not None:
            left_out = 100 * (sum(values) - np.array(values, float)) / max(1, len(values) - 1)
            self.by_line[metric] = LineScores(self.blocks[metric][0], left_out, self.texts)


@dataclass(frozen=True)
class Target:
    language: str
    references: tuple[Path, ...]
    length: int | None
    outputs: dict[Key, Output]
    text: Text
    metrics: dict[str, Any]  # the count-based metrics, each with its loaded model or None

    def score(self, detector: Detector | None) -> tuple[dict[Key, Scored], dict[str, str]]:
        """Return each output's results, and each metric's signature."""
        files = [Output(path, self.length) for path in self.references]
        first, *further = (x.read(self.language, self.text) for x in files)
        checks = OutputChecks({x.path: x.read(self.language) for x in files}, self.language)
        scorers = {
            name: kind(first, self.language, loaded).with_references(further)
            for name, loaded in self.metrics.items()
            if (kind := METRICS[name].counting)
        }
        words = [
            len(x) // _LETTERS if is_unspaced(self.language) else len(x.split()) for x in first
        ]
        ranges = np.array(LENGTHS)[np.digitize(words, LENGTHS[1:])]
        found = {}
        for key, output in self.outputs.items():
            lines = output.read(self.language, self.text)
            scored = found[key] = Scored(len(lines))
            if key[0] not in CONTROLS:
                sources = read_lines(output.source)[: self.length] if output.source else None
                scored.faults = count_faults(lines, first, sources)
                scored.texts = np.array([zlib.crc32(x.encode()) for x in lines], np.uint32)
            for name, scorer in scorers.items():
                try:
                    counts = scorer.checked_statistics(lines)
                except PivotlabError as error:
                    raise PivotlabError(f"{output.path}, {error}") from None
                _add_counts(scored, name, scorer, counts, ranges)
            if key[0] not in CONTROLS:
                raw = lines if self.text == "raw" else output.read(self.language)
                scored.doubts = checks.on_references | {
                    output.path: checks.on_output(raw, scored.sentences)
                }
            if detector and find_group(self.language, detector.reliable) in detector.reliable:
                languages = detector.identifier.languages(output.read(self.language))
                scored.add_means(OFF_TARGET, [x != any_language(self.language) for x in languages])
        return found, {name: scorer.signature for name, scorer in scorers.items()}


@dataclass
class TargetScorer:
    """A job's function, which loads the language detector once in each process."""

    detector: Path | None

    @cached_property
    def _loaded(self) -> Detector | None:
        return Detector.read(self.detector) if self.detector else None

    def __call__(self, target: Target) -> tuple[dict[Key, Scored], dict[str, str]]:
        return target.score(self._loaded)


def _add_counts(
    scored: Scored, name: str, scorer: CountingMetric, counts: Numbers, ranges: Numbers
) -> None:
    scored.blocks[name] = list(map(scorer.from_sums, block_sums(counts).tolist()))
    if scored.texts is None:
        return
    left_out = (
        scorer.from_many_sums(counts.sum(axis=0) - counts) if len(counts) > 1 else np.zeros(1)
    )
    scored.by_line[name] = LineScores(scored.blocks[name][0], left_out, scored.texts)
    for least in np.unique(ranges).tolist():
        own = counts[ranges == least]
        scored.by_length.append((name, least, len(own), scorer.from_sums(own.sum(axis=0).tolist())))
    if name == "chrf":
        scored.sentences = scorer.from_many_sums(counts).astype(np.float32)
