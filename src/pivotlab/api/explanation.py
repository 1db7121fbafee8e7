"""`explain`: find the factors that predict the scores in a table of translation directions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pivotlab.api.result import Result, finish
from pivotlab.core.controls import CONTROLS
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.report.facts import RunFacts
from pivotlab.translation.analysis.background import (
    read_overlaps,
    read_pieces,
    read_seen_pairs,
    read_sizes,
)
from pivotlab.translation.analysis.explanation import explanation
from pivotlab.translation.analysis.features import Background, Labels
from pivotlab.translation.analysis.score_table import metric_key, read_scores
from pivotlab.translation.analysis.variation import long_form
from pivotlab.translation.scoring.metrics.registry import assumed_orientations, error_scores
from pivotlab.translation.scoring.scales import different_scales
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.tables import comma_list


@dataclass(frozen=True)
class Factors:
    """Optional files that describe a model's training data, with which to explain its scores."""

    sizes: str | Path | None = None  # training data sizes, in the columns language and pairs
    temperature: float = 1.0  # the sampling temperature that was applied to `sizes` in training
    overlap: str | Path | None = None  # vocabulary overlap, in the columns src, tgt and overlap
    pieces: str | Path | None = None  # or each language's subwords, in columns language and piece
    seen_pairs: str | Path | None = None  # the first system's training directions, such as de-fr
    labels: Labels = "corrected"  # "paper" uses Tan and Monz's language families and scripts
    english_centric: bool = False  # the systems were trained only into and out of English
    min_piece_count: int = 1  # occurrences for a subword of `pieces` to count

    def read(self, systems: Sequence[str]) -> Background:
        """Read the files. `systems` are those whose scores will be explained."""
        known, real = Background(), [name for name in systems if name not in CONTROLS]
        if self.overlap and self.pieces:
            raise PivotlabError("Give either --overlap or --pieces, not both")
        if self.sizes:
            known = Background(*read_sizes(Path(self.sizes), self.temperature))
        if self.overlap:
            known = replace(known, overlaps=read_overlaps(Path(self.overlap)))
        if self.pieces:
            known = replace(known, overlaps=read_pieces(Path(self.pieces), self.min_piece_count))
        if self.seen_pairs:
            pairs = read_seen_pairs(Path(self.seen_pairs))
            known = replace(known, seen_pairs=dict.fromkeys(real[:1], pairs))
        if self.english_centric:
            known = replace(known, english_centric=real)
        return known

    def facts(self, known: Background) -> dict[str, Any]:
        """Return the fields of `RunFacts` that record these files and the tiers found in them."""
        given = {
            option: value.name if isinstance(value, Path) else value
            for option, value in asdict(self).items()
        }
        return {"factors": given, "labels": self.labels, "tiers": dict(known.tiers)}


def explain(
    scores: str | Path,
    out: str | Path,
    *,
    metrics: str | Sequence[str] = (),
    lower_is_better: str | Sequence[str] = (),
    factors: Factors = Factors(),
    encoding: str = UTF8,
) -> Result:
    """Explain why the translation directions in a table of scores differ, in a report in `out`.

    The table needs the columns `src` and `tgt`, or one `direction`. `metrics` names the columns of
    scores to explain, and `lower_is_better` those of the user's own that count errors.
    """
    directions, metrics, scripts = read_scores(Path(scores), comma_list(metrics), encoding)
    known = replace(factors.read(list(directions.system.unique())), scripts=scripts)
    run = RunFolder(out, "explain", scores, factors)
    errors = map(metric_key, comma_list(lower_is_better))
    with error_scores(errors, metrics), run.writing() as folder:
        tables = {"directions": directions}
        tables |= explanation(long_form(directions, metrics), known, factors.labels)
        notes = [*assumed_orientations(metrics), *_scale_cautions(directions, metrics)]
        facts = RunFacts("explain", scores=Path(scores).name, notes=notes, **factors.facts(known))
        return finish(folder, Path(out), tables, facts)


def _scale_cautions(directions: pd.DataFrame, metrics: list[str]) -> list[str]:
    """Warn of each metric in which the systems seem to be on different scales."""
    systems = directions[~directions.system.isin(CONTROLS)].groupby("system", sort=False)
    cautions = [different_scales(metric, dict(iter(systems[metric]))) for metric in metrics]
    return [caution for caution in cautions if caution]
