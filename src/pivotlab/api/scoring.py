"""`score`: score existing translations, and test whether systems differ."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from pivotlab.api.result import Result, finish
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.scratch import scratch_folder
from pivotlab.report.facts import RunFacts
from pivotlab.report.translation.comparison_findings import comparison
from pivotlab.translation.analysis.variation import long_form, variation, with_controls
from pivotlab.translation.scoring.directions import score_directions
from pivotlab.translation.scoring.hypotheses import samples
from pivotlab.translation.scoring.metrics.registry import assumed_orientations, error_scores
from pivotlab.translation.scoring.names import find_system
from pivotlab.translation.scoring.segment_scores import SegmentScores
from pivotlab.translation.scoring.targets import Text
from pivotlab.translation.scoring.user_files import (
    UserFiles,
    in_utf8,
    match_files,
    optional_detector,
    score_settings,
)
from pivotlab.translation.scoring.wmt_layout import OUTPUT, wmt_files
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.tables import comma_list

Paths = str | Path | Sequence[str | Path]


def score(
    references: Paths,
    hypotheses: Paths | None = None,
    out: str | Path | None = None,
    *,
    source: str | None = None,
    target: str | None = None,
    sources: str | Path | None = None,
    baseline: str | None = None,
    segment_scores: Paths = (),
    lower_is_better: str | Sequence[str] = (),
    plain_chrf: bool = False,
    ter: bool = False,
    spbleu: str | None = None,
    comet: str | None = None,
    detector: str | None = None,
    text: Text = "raw",
    encoding: str = UTF8,
) -> Result:
    """Score and rank systems, test each against `baseline`, and write any report to `out`.

    For one direction, from `source` into `target`, give a file for each reference and each system,
    and optionally the file of `sources`. Otherwise give folders: `hypotheses` holds
    `<src>-<tgt>.txt` files, or a folder of them for each system, and `references` holds files of
    the same names or line-aligned `<language>.txt` files. A folder as WMT publishes it holds
    everything, and may be given alone.

    BLEU and chrF++ are always computed. `spbleu`, `comet` and `detector` name the models for
    spBLEU, COMET and off-target rates. `text="retokenised"` scores the text as Tan and Monz did.
    `segment_scores` are files of scores for each line, and `lower_is_better` names those of their
    metrics that count errors.
    """
    settings = score_settings(spbleu, comet, text, ter, plain_chrf)
    score_files = [Path(path) for path in _as_list(segment_scores)]
    inputs = references, hypotheses, sources, spbleu, comet, detector, score_files
    run = RunFolder(out, "score", *inputs) if out else None
    with scratch_folder() as scratch:
        files = _match(references, hypotheses, sources, (source, target), encoding, scratch)
        if comet and not all(testset.source for testset in files.sets.values()):
            raise PivotlabError("COMET needs the source texts. Give them with --sources")
        baseline = _baseline(baseline, files)
        computed = settings.load_metrics()  # so that a missing model is reported before any work
        segments = SegmentScores(score_files, files, computed, encoding)
        lower = [*comma_list(lower_is_better), *segments.penalties]
        with error_scores(lower, [*computed, *segments.metrics]):
            notes = [*assumed_orientations(segments.unexplained), *segments.cautions()]
            tables, detector_folder = optional_detector(
                detector, files.references, scratch / "detector"
            )
            tables |= score_directions(
                settings,
                files.sets,
                files.hypotheses,
                detector_folder,
                baseline,
                controls=bool(run),
                segments=segments.values,
            )
            blocks = tables.pop("blocks")
            if segments.metrics:
                signatures = [tables["signatures"], segments.signatures()]
                tables["signatures"] = pd.concat(signatures, ignore_index=True)
            if not run:
                findings = [finding.text for finding in comparison(tables)]
                return Result(None, tables, findings + notes)
            if files.parallel:
                tables["samples"] = samples(files.parallel, files.hypotheses)
            metrics = list(dict.fromkeys([*computed, *segments.metrics]))
            scores = long_form(tables["directions"], metrics, blocks)
            tables["variation"] = variation(with_controls(scores))
            facts = RunFacts("score", score=asdict(settings), detector=detector, notes=notes)
            with run.writing() as folder:
                return finish(folder, run.path, tables, facts)


def _match(
    references: Paths,
    hypotheses: Paths | None,
    sources: str | Path | None,
    direction: tuple[str | None, str | None],
    encoding: str,
    scratch: Path,
) -> UserFiles:
    def readable(path: str | Path) -> Path:
        return in_utf8(Path(path), encoding, scratch / "texts")

    reference_paths = [readable(path) for path in _as_list(references)]
    if hypotheses is None:
        output_paths = [path for path in reference_paths if wmt_files(path, OUTPUT)]
    else:
        output_paths = [readable(path) for path in _as_list(hypotheses)]
    source_path = None if sources is None else readable(sources)
    return match_files(reference_paths, output_paths, source_path, direction)


def _as_list(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | Path) else list(paths)


def _baseline(name: str | None, files: UserFiles) -> str:
    baseline = files.systems[0] if name is None else find_system(name, files.hypotheses)
    if baseline is None:
        raise PivotlabError(f"--baseline must name one of the systems: {', '.join(files.systems)}")
    return baseline
