"""`evaluate`: translate with a model in every direction, score it, and explain the scores."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import pandas as pd

from pivotlab.api.explanation import Factors
from pivotlab.api.result import Result, finish
from pivotlab.core.errors import UntranslatedError
from pivotlab.core.files import UTF8, read_lines
from pivotlab.core.scratch import scratch_folder
from pivotlab.engines.decoding import EngineName, from_options
from pivotlab.engines.engine import Engine
from pivotlab.engines.faults import Faults
from pivotlab.engines.jobs import Translation, TranslationJob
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
from pivotlab.translation.scoring.directions import score_translations
from pivotlab.translation.scoring.hypotheses import find_hypotheses, samples
from pivotlab.translation.scoring.targets import Text
from pivotlab.translation.scoring.user_inputs import in_utf8, optional_detector, score_settings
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
) -> Result | None:
    """Translate a multi-parallel test set in every direction, then score and explain the output.

    `references` is a folder of line-aligned `<language>.txt` files. Each of the `remedies` for
    off-target output is scored as a further system, and naming any also adds pivot translation.
    The metric options are those of `score`. The report and the translations are written to `out`.
    A dry run checks the input, lists what saved translations lack, and returns None. If an engine
    other than a model leaves lines untranslated, an `UntranslatedError` follows the report.
    """
    wanted = [remedy.lower() for remedy in comma_list(remedies)]
    for remedy in wanted:
        require_decoder(remedy, contrast)
    settings = score_settings(spbleu, comet, text, ter)
    runtime, decoding = from_options(
        backend, precision, beam, split, protect=False, shortlist=shortlist
    )
    engine = open_engine(model, runtime)
    name = system_name(engine.name)
    name = "model" if wanted and name in REMEDIES else name
    systems = {name: None} | {x: x for x in wanted and ["pivot", *wanted]}
    engines = {x: with_remedy(engine, remedy, contrast) for x, remedy in systems.items()}
    how = TranslateSettings(runtime=runtime, decoding=decoding)
    known = factors.read([name])
    run = RunFolder(out, "evaluate", engine.files(), references, spbleu, comet, detector, factors)
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        texts = find_references(in_utf8(Path(references), encoding, scratch / "references"))
        lines = read_references(texts)
        if any(in_study_script(line, "sr") != line for line in lines.get("sr", [])):
            log.warning("The Serbian references are Cyrillic; models trained on EC40 write Latin")
        with allowing_missing(dry_run):
            require_saved(engines.values(), lines, decoding)
        if dry_run:
            return None
        folder = stack.enter_context(run.writing())
        settings.load_metrics()
        tables, checked = optional_detector(detector, texts, scratch)
        translate_systems(engines.items(), {}, how, lines, outputs := folder / "translations")
        _warn_of_losses(outputs, texts, lines)
        tables |= score_translations(settings, texts, [outputs], checked)
        compared = pd.DataFrame(
            {"system": x, "baseline": name, "passes": y.passes, "setting": y.setting}
            for x, y in engines.items()
        )
        scores = long_form(tables["directions"], blocks=tables.pop("blocks"))
        tables |= explanation(scores, known, factors.labels, compared if wanted else None)
        tables["samples"] = samples(texts, find_hypotheses(outputs, texts))
        facts = RunFacts(
            "evaluate", score=asdict(settings), detector=detector, **factors.facts(known)
        )
        facts = replace(
            facts, translations=TRANSLATIONS.read(outputs), remedies=describe_remedies(engines)
        )
        result = finish(folder, Path(out), tables, facts)
    _require_translations(engines, tables["directions"], Path(out))
    return result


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


def _warn_of_losses(outputs: Path, files: Mapping[str, Path], lines: dict[str, list[str]]) -> None:
    """Name each system's lines whose numbers, placeholders or language have not survived."""
    faults: dict[str, Faults] = {}
    for (system, source, target), path in find_hypotheses(outputs, files).items():
        job = TranslationJob(lines[source], source, target)
        place = partial(_place, f"{source}-{target}")
        own = faults.setdefault(system, Faults(f"With {system}"))
        own.add(job, Translation(read_lines(path)), place)
    for own in faults.values():
        own.warn()


def _place(direction: str, index: int) -> str:
    return f"{direction} line {index + 1}"
