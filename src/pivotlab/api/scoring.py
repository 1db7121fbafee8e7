"""`score`: score existing translations, and test whether systems differ."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pivotlab.api.result import Result, finish
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.scratch import scratch_folder
from pivotlab.report.facts import RunFacts
from pivotlab.report.translation.comparison_findings import comparison
from pivotlab.translation.scoring.directions import score_directions
from pivotlab.translation.scoring.hypotheses import samples
from pivotlab.translation.scoring.targets import Text
from pivotlab.translation.scoring.user_files import (
    in_utf8,
    match_files,
    optional_detector,
    score_settings,
)
from pivotlab.userfiles.run_folder import RunFolder

Paths = str | Path | Sequence[str | Path]


def score(
    references: Paths,
    hypotheses: Paths,
    out: str | Path | None = None,
    *,
    source: str | None = None,
    target: str | None = None,
    sources: str | Path | None = None,
    baseline: str | None = None,
    ter: bool = False,
    spbleu: str | None = None,
    comet: str | None = None,
    detector: str | None = None,
    text: Text = "raw",
    encoding: str = UTF8,
) -> Result:
    """Score translations, test each system against `baseline`, and write any report to `out`.

    For one direction, from `source` into `target`, give a file for each reference and each system,
    and optionally the file of `sources`. Otherwise give folders: `hypotheses` holds
    `<src>-<tgt>.txt` files, or a folder of them for each system, and `references` holds files of
    the same names or line-aligned `<language>.txt` files.

    BLEU and chrF++ are always computed. `spbleu`, `comet` and `detector` name the models for
    spBLEU, COMET and off-target rates. `text="retokenised"` scores the text as Tan and Monz did.
    """
    settings = score_settings(spbleu, comet, text, ter)
    inputs = references, hypotheses, sources, spbleu, comet, detector
    run = RunFolder(out, "score", *inputs) if out else None
    with scratch_folder() as scratch:

        def readable(path: str | Path) -> Path:
            return in_utf8(Path(path), encoding, scratch / "texts")

        files = match_files(
            references=[readable(path) for path in _as_list(references)],
            hypotheses=[readable(path) for path in _as_list(hypotheses)],
            sources=None if sources is None else readable(sources),
            direction=(source, target),
        )
        if comet and not all(testset.source for testset in files.sets.values()):
            raise PivotlabError("COMET needs the source texts. Give them with --sources")
        baseline = _baseline(baseline, files.systems)
        settings.load_metrics()  # so that a missing model is reported before any work
        tables, detector_folder = optional_detector(
            detector, files.references, scratch / "detector"
        )
        tables |= score_directions(
            settings, files.sets, files.hypotheses, detector_folder, baseline, controls=bool(run)
        )
        blocks = tables.pop("blocks")
        if not run:
            return Result(None, tables, [finding.text for finding in comparison(tables)])
        if files.parallel:
            tables["samples"] = samples(files.parallel, files.hypotheses)

    # This takes a second to import, which scoring without a report does not need.
    from pivotlab.translation.analysis.variation import long_form, variation, with_controls

    tables["variation"] = variation(with_controls(long_form(tables["directions"], blocks=blocks)))
    with run.writing() as folder:
        return finish(
            folder, run.path, tables, RunFacts("score", score=asdict(settings), detector=detector)
        )


def _as_list(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | Path) else list(paths)


def _baseline(name: str | None, systems: list[str]) -> str:
    """Find the system that a user means, by its name in any letter case or by its file's."""
    if name is None:
        return systems[0]
    if name in systems:
        return name
    spellings = {name.casefold(), Path(name).stem.casefold(), Path(name).name.casefold()}
    matches = [system for system in systems if system.casefold() in spellings]
    if len(matches) != 1:
        raise PivotlabError(f"--baseline must name one of the systems: {', '.join(systems)}")
    return matches[0]
