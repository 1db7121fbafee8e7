"""The translation study on anyone's outputs, table of scores or model."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pivotlab.analysis.explanation import explanation
from pivotlab.analysis.features import Background, Labels
from pivotlab.analysis.variation import long_form, variation, with_controls
from pivotlab.core.checkpoints import find_checkpoint
from pivotlab.core.console import log
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8, read_lines, stream_lines, visible_files, write_lines
from pivotlab.core.settings import validate
from pivotlab.core.user_tables import comma_list
from pivotlab.corpus.conventions import in_study_script
from pivotlab.corpus.references import find_references
from pivotlab.mt.decoding import from_options
from pivotlab.mt.directions import TranslateSettings, system_name, translate_systems
from pivotlab.mt.layout import TRANSLATIONS
from pivotlab.remedies.decoders import open_engine, require_decoder
from pivotlab.remedies.settings import REMEDIES, WEIGHT
from pivotlab.scoring.detector_training import adopt_detector
from pivotlab.scoring.directions import ScoreSettings, Text, score_directions, score_translations
from pivotlab.scoring.hypotheses import find_hypotheses
from pivotlab.workflows import background
from pivotlab.workflows.quotations import samples
from pivotlab.workflows.result import Result, finish
from pivotlab.workflows.run_folder import run_folder
from pivotlab.workflows.score_table import read_scores

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Factors:
    """The user's files on how a model was trained. Each is optional."""

    sizes: str | Path | None = None
    temperature: float = 1.0
    overlap: str | Path | None = None
    pieces: str | Path | None = None
    seen_pairs: str | Path | None = None
    labels: Labels = "corrected"

    def read(self, systems: Sequence[str]) -> Background:
        known = Background()
        if self.overlap and self.pieces:
            raise PivotlabError("Give either --overlap or --pieces")
        if self.sizes:
            known = Background(*background.read_sizes(Path(self.sizes), self.temperature))
        if self.overlap:
            known = replace(known, overlaps=background.read_overlaps(Path(self.overlap)))
        if self.pieces:
            known = replace(known, overlaps=background.read_pieces(Path(self.pieces)))
        if self.seen_pairs:
            pairs = background.read_seen_pairs(Path(self.seen_pairs))
            known = replace(known, seen_pairs={systems[0]: pairs})
        return known

    def facts(self, known: Background) -> dict[str, object]:
        given = {k: v.name if isinstance(v, Path) else v for k, v in asdict(self).items()}
        return {"factors": given, "labels": self.labels, "tiers": dict(known.tiers)}


def score(
    references: str | Path,
    hypotheses: str | Path,
    out: str | Path,
    *,
    spbleu: str | None = None,
    comet: str | None = None,
    detector: str | None = None,
    text: Text = "raw",
    encoding: str = UTF8,
) -> Result:
    """Score `<src>-<tgt>.txt` files against `<language>.txt` files."""
    settings = _metrics(spbleu, comet, text)
    with run_folder(Path(out), "score") as folder, tempfile.TemporaryDirectory() as scratch:
        texts = find_references(_in_utf8(Path(references), encoding, Path(scratch, "references")))
        outputs = _in_utf8(Path(hypotheses), encoding, Path(scratch, "hypotheses"))
        files = find_hypotheses(outputs, texts)
        settings.require()
        tables, checked = _detector(detector, texts, Path(scratch))
        tables |= score_directions(settings, texts, files, checked)
        scores = long_form(tables["directions"], blocks=tables.pop("blocks"))
        tables["variation"] = variation(with_controls(scores))
        tables["samples"] = samples(texts, outputs)
        facts = {"command": "score", "score": asdict(settings), "detector": detector}
        return finish(folder, Path(out), tables, **facts)


def explain(
    scores: str | Path,
    out: str | Path,
    *,
    metrics: str | Sequence[str] = (),
    factors: Factors = Factors(),
    encoding: str = UTF8,
) -> Result:
    """Explain why the directions in a table of scores differ."""
    directions, metrics = read_scores(Path(scores), comma_list(metrics), encoding)
    known = factors.read(list(directions.system))
    with run_folder(Path(out), "explain") as folder:
        tables = {"directions": directions}
        tables |= explanation(long_form(directions, metrics), known, factors.labels)
        facts = {"command": "explain", "scores": Path(scores).name, **factors.facts(known)}
        return finish(folder, Path(out), tables, **facts)


def evaluate(
    model: str | Path,
    references: str | Path,
    out: str | Path,
    *,
    beam: int = 5,
    backend: str = "ctranslate2",
    precision: str = "float32",
    split: bool = False,
    remedies: str | Sequence[str] = (),
    contrast: float = WEIGHT,
    spbleu: str | None = None,
    comet: str | None = None,
    detector: str | None = None,
    text: Text = "raw",
    factors: Factors = Factors(),
    encoding: str = UTF8,
) -> Result:
    """Translate the references in every direction, score, and explain.

    Each of the `remedies` is one more system, and any brings the pivot with it.
    """
    wanted = [remedy.lower() for remedy in comma_list(remedies)]
    for remedy in wanted:
        require_decoder(remedy, contrast)
    settings, name = _metrics(spbleu, comet, text), system_name(str(model))
    name = "model" if wanted and name in REMEDIES else name
    systems = {name: None} | {x: x for x in wanted and ["pivot", *wanted]}
    runtime, decoding = from_options(backend, precision, beam, split)
    how = TranslateSettings(runtime=runtime, decoding=decoding)
    known = factors.read([name])
    with run_folder(Path(out), "evaluate") as folder, tempfile.TemporaryDirectory() as scratch:
        texts = find_references(_in_utf8(Path(references), encoding, Path(scratch, "references")))
        lines = {code: read_lines(path) for code, path in texts.items()}
        if any(in_study_script(line, "sr") != line for line in lines.get("sr", [])):
            log.warning("The Serbian references are Cyrillic; models trained on EC40 write Latin")
        settings.require()
        tables, checked = _detector(detector, texts, Path(scratch))
        checkpoint = find_checkpoint(str(model))
        engines = {x: open_engine(checkpoint, runtime, y, contrast) for x, y in systems.items()}
        translate_systems(engines.items(), {}, how, lines, outputs := folder / "translations")
        tables |= score_translations(settings, texts, [outputs], checked)
        compared = pd.DataFrame(
            {"system": x, "baseline": name, "passes": y.passes}
            | {"setting": f"weight {contrast}" * (x == "contrastive")}
            for x, y in engines.items()
        )
        scores = long_form(tables["directions"], blocks=tables.pop("blocks"))
        tables |= explanation(scores, known, factors.labels, compared if wanted else None)
        tables["samples"] = samples(texts, outputs)
        facts: dict[str, Any] = {"command": "evaluate", "translations": TRANSLATIONS.read(outputs)}
        facts |= {"score": asdict(settings), "detector": detector, **factors.facts(known)}
        return finish(folder, Path(out), tables, **facts)


def _metrics(spbleu: str | None, comet: str | None, text: Text) -> ScoreSettings:
    model = {"checkpoint": comet} if comet else None
    return validate(ScoreSettings, {"spbleu": spbleu, "comet": model, "references": text}, "")


def _in_utf8(folder: Path, encoding: str, scratch: Path) -> Path:
    """The folder, or a copy of its text files under the same name."""
    if encoding == UTF8:
        return folder
    copy = scratch / folder.resolve().name
    copy.mkdir(parents=True)
    for path in visible_files(folder, "**/*.[tT][xX][tT]"):
        write_lines(copy / path.relative_to(folder), stream_lines(path, encoding))
    return copy


def _detector(
    model: str | None, references: Mapping[str, Path], folder: Path
) -> tuple[Tables, Path | None]:
    if not model:
        return {}, None
    lines = {code: read_lines(path) for code, path in references.items()}
    return {"detector": adopt_detector(model, lines, folder)}, folder
