"""Scoring every system in every direction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import pandas as pd

from pivotlab.core.console import log
from pivotlab.core.files import read_lines
from pivotlab.core.jobs import run_jobs
from pivotlab.core.settings import Section
from pivotlab.core.tables import read_table
from pivotlab.corpus.conventions import retokenise
from pivotlab.mt.layout import COPY, TRANSLATIONS
from pivotlab.scoring.comet import COVERED, Comet, CometSettings
from pivotlab.scoring.detector import Detector
from pivotlab.scoring.hypotheses import Key, find_hypotheses
from pivotlab.scoring.metrics import Pieces, Scorer, find_pieces

KEYS = ["system", "src", "tgt"]
COLUMNS = [*KEYS, "bleu", "chrf", "spbleu", "comet", "off_target", "lines"]

Text = Literal["raw", "retokenised"]


class ScoreSettings(Section):
    spbleu: str | None = None  # flores200, or a SentencePiece model
    comet: CometSettings | None = None
    references: Text = "raw"  # the paper's are retokenised

    def require(self) -> None:
        """Find what the metrics need, so that a lack shows before the long work."""
        if self.spbleu:
            find_pieces(self.spbleu)
        if self.comet:
            Comet(self.comet)


@dataclass(frozen=True)
class _Target:
    """All that is scored against one language's references."""

    language: str
    references: Path
    hypotheses: dict[Key, Path]
    text: Text
    pieces: Pieces | None
    detector: Path | None

    def score(self) -> tuple[dict[Key, dict[str, object]], dict[str, str]]:
        scorer = Scorer(
            _read(self.references, self.language, self.text), self.language, self.pieces
        )
        detector = Detector.read(self.detector) if self.detector else None
        rows: dict[Key, dict[str, object]] = {}
        for key, path in self.hypotheses.items():
            lines = _read(path, self.language, self.text)
            rows[key] = {**scorer.scores(lines), "lines": len(lines)}
            if detector:
                rows[key]["off_target"] = detector.off_target(read_lines(path), self.language)
        return rows, scorer.signatures()


def _read(path: Path, language: str, text: Text) -> list[str]:
    lines = read_lines(path)
    return lines if text == "raw" else [retokenise(line, language) for line in lines]


def score_directions(
    settings: ScoreSettings,
    references: Mapping[str, Path],
    hypotheses: Mapping[Key, Path],
    detector: Path | None,
) -> dict[str, pd.DataFrame]:
    """The tables `directions`, and `signatures`, which say how the scores were made.

    A `copy` system is scored too: between related languages, chrF++ rewards not translating.
    """
    files = {**hypotheses, **{(COPY, src, tgt): references[src] for _, src, tgt in hypotheses}}
    systems, languages = list(dict.fromkeys(key[0] for key in files)), list(references)
    order = sorted(files, key=lambda x: (systems.index(x[0]), *map(languages.index, x[1:])))
    pieces = find_pieces(settings.spbleu) if settings.spbleu else None
    targets = [
        _Target(code, references[code], into, settings.references, pieces, detector)
        for code in languages
        if (into := {key: files[key] for key in order if key[2] == code})
    ]

    rows: dict[Key, dict[str, object]] = {}
    signed = defaultdict(list)  # the targets of each metric and signature
    for target, result in zip(targets, run_jobs("Scoring", _Target.score, targets), strict=True):
        rows |= result[0]
        for signature in result[1].items():
            signed[signature].append(target.language)
    if settings.comet:
        with Comet(settings.comet) as comet:
            for key, score in _comet_scores(comet, references, files, settings.references).items():
                rows[key]["comet"] = score
            signed["comet", comet.signature()] = [
                x.language for x in targets if x.language in COVERED
            ]

    table = pd.DataFrame([dict(zip(KEYS, key, strict=True)) | rows[key] for key in order])
    signatures = pd.DataFrame(
        {"system": system, "metric": metric, "signature": signature}
        | {"references": settings.references}
        | {"targets": "all" if len(codes) == len(targets) else " ".join(codes)}
        for system in systems
        for (metric, signature), codes in sorted(signed.items())
    )
    return {"directions": table.reindex(columns=COLUMNS), "signatures": signatures}


def _comet_scores(
    comet: Comet, references: Mapping[str, Path], files: Mapping[Key, Path], text: Text
) -> dict[Key, float]:
    if lacking := [code for code in references if code not in COVERED]:
        log.info("COMET does not cover %s: their directions stay empty", ", ".join(lacking))
    covered = [key for key in files if COVERED.issuperset(key[1:])]
    lines = {code: _read(path, code, text) for code, path in references.items()}
    score = partial(_comet_score, comet, lines, text)
    items = [(key, files[key]) for key in covered]
    # On a CPU, one process with all the cores: each further one would encode the references again.
    scores = run_jobs("Scoring with COMET", score, items, model=True, cpu_limit=1)
    return dict(zip(covered, scores, strict=True))


def _comet_score(
    comet: Comet, references: Mapping[str, list[str]], text: Text, item: tuple[Key, Path]
) -> float:
    (_, source, target), path = item
    return comet.score(references[source], _read(path, target, text), references[target])


def score_translations(
    settings: ScoreSettings,
    references: Mapping[str, Path],
    translations: Sequence[Path],
    detector: Path | None,
) -> dict[str, pd.DataFrame]:
    """As `score_directions`, for the engine's output, with its counts and its settings."""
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
                | {key: runtime[key] for key in ("backend", "precision")}
            )
    tables = score_directions(settings, references, ordered, detector)

    counts = pd.concat(counted).merge(signed := pd.DataFrame(made))
    counts["unknown"] = 100 * counts.unknown_pieces / counts.pieces
    notes = ["in_parts", "cut", "unknown", "precision"]
    added = {"directions": counts[[*KEYS, *notes]], "signatures": signed}
    return {name: table.merge(added[name], how="left") for name, table in tables.items()}
