"""`evaluate`: translate with a model in every direction, score it, and explain the scores."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from pivotlab.api.explanation import Factors
from pivotlab.api.result import Result, finish
from pivotlab.core.errors import UntranslatedError
from pivotlab.core.files import UTF8
from pivotlab.core.scratch import scratch_folder
from pivotlab.engines.decoding import EngineName, from_options
from pivotlab.engines.engine import Engine
from pivotlab.engines.missing import allowing_missing
from pivotlab.engines.model.conventions import in_study_script
from pivotlab.engines.model.layout import TRANSLATIONS
from pivotlab.engines.registry import open_engine, system_name
from pivotlab.engines.spreading import runs_on_models
from pivotlab.report.facts import RunFacts
from pivotlab.runtime.console import log
from pivotlab.translation.analysis.explanation import explanation
from pivotlab.translation.analysis.variation import long_form
from pivotlab.translation.corpus.references import find_references, read_references
from pivotlab.translation.remedies.registry import (
    REMEDIES,
    describe_remedies,
    require_decoder,
    with_remedy,
)
from pivotlab.translation.remedies.settings import WEIGHT
from pivotlab.translation.scoring.hypotheses import find_hypotheses, samples
from pivotlab.translation.scoring.targets import Text
from pivotlab.translation.scoring.translations import score_translations
from pivotlab.translation.scoring.user_files import in_utf8, optional_detector, score_settings
from pivotlab.translation.translate import (
    TranslateSettings,
    require_saved,
    translate_systems,
)
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.tables import comma_list


def evaluate(
    model: EngineName,
    references: str | Path,
    out: str | Path,
    *,
    beam: int = 5,
    backend: str = "ctranslate2",
    precision: str = "float32",
    split: bool = False,
    remedies: str | Sequence[str] = (),
    contrast: float = WEIGHT,
    ter: bool = False,
    spbleu: str | None = None,
    comet: str | None = None,
    detector: str | None = None,
    text: Text = "raw",
    factors: Factors = Factors(),
    encoding: str = UTF8,
    dry_run: bool = False,
    shortlist: bool = False,
    plain_chrf: bool = False,
) -> Result | None:
    """Translate a multi-parallel test set in every direction, then score and explain the output.

    `references` is a folder of line-aligned `<language>.txt` files. Each of the `remedies` for
    off-target output is scored as a further system, and naming any also adds pivot translation.
    The metric options are those of `score`. The report and the translations are written to `out`.
    A dry run checks the input, lists what saved translations lack, and returns None. If an engine
    other than a model leaves lines untranslated, an `UntranslatedError` follows the report.
    """
    remedies = [remedy.lower() for remedy in comma_list(remedies)]
    for remedy in remedies:
        require_decoder(remedy, contrast)
    scoring = score_settings(spbleu, comet, text, ter, plain_chrf)
    runtime, decoding = from_options(
        backend, precision, beam, split, protect=False, shortlist=shortlist
    )
    engine = open_engine(model, runtime)
    name = system_name(engine.name)
    if remedies and name in REMEDIES:
        name = "model"
    systems = {name: engine}
    if remedies:
        for remedy in dict.fromkeys(["pivot", *remedies]):
            systems[remedy] = with_remedy(engine, remedy, contrast)
    background = factors.read([name])
    run = RunFolder(out, "evaluate", engine.files(), references, spbleu, comet, detector, factors)
    with scratch_folder() as scratch:
        files = find_references(in_utf8(Path(references), encoding, scratch / "references"))
        lines = read_references(files)
        if any(in_study_script(line, "sr") != line for line in lines.get("sr", [])):
            log.warning("The Serbian references are Cyrillic; models trained on EC40 write Latin")
            background = replace(background, scripts={"sr": "Cyrl"})
        with allowing_missing(dry_run):
            require_saved(systems.values(), lines, decoding)
        if dry_run:
            return None
        with run.writing() as folder:
            # The metrics and the detector come first, so that a fault in them wastes no work.
            scoring.load_metrics()
            tables, detector_folder = optional_detector(detector, files, scratch)
            outputs = folder / "translations"
            settings = TranslateSettings(runtime=runtime, decoding=decoding)
            translate_systems(systems, {}, settings, lines, outputs, warn_of_losses=True)
            tables |= score_translations(scoring, files, [outputs], detector_folder)
            scores = long_form(tables["directions"], blocks=tables.pop("blocks"))
            compared = _compared(systems, baseline=name) if remedies else None
            tables |= explanation(scores, background, factors.labels, compared)
            tables["samples"] = samples(files, find_hypotheses(outputs, files))
            facts = RunFacts(
                "evaluate",
                score=asdict(scoring),
                detector=detector,
                translations=TRANSLATIONS.read(outputs),
                remedies=describe_remedies(systems),
                **factors.facts(background),
            )
            result = finish(folder, Path(out), tables, facts)
    _require_translations(systems, tables["directions"], Path(out))
    return result


def _compared(systems: Mapping[str, Engine], baseline: str) -> pd.DataFrame:
    """Return a row for each system: what it is compared with, its cost and its setting."""
    return pd.DataFrame(
        {"system": name, "baseline": baseline, "passes": engine.passes, "setting": engine.setting}
        for name, engine in systems.items()
    )


def _require_translations(engines: Mapping[str, Engine], scores: pd.DataFrame, out: Path) -> None:
    """Raise an error if a server, command or function has left lines without a translation.

    A model's empty output is no error: it is the model's own, and another run would repeat it.
    """
    failed = sum(
        row.failed
        for row in scores[scores.failed > 0].itertuples()
        if not runs_on_models(engines[row.system], [(row.src, row.tgt)])
    )
    if failed:
        raise UntranslatedError(
            f"The engine gave no translation for {failed:.0f} of the sentences, so the scores in "
            f"{out} are too low. Finished translations are kept: another run asks only for those"
        )
