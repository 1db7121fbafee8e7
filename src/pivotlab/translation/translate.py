"""Translating a multi-parallel test set in every direction."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, field
from functools import partial
from itertools import permutations
from pathlib import Path

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_lines
from pivotlab.core.settings import Name, Section
from pivotlab.core.tables import write_table
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import Engine, is_same_language
from pivotlab.engines.jobs import Direction, TranslationCounts, TranslationJob
from pivotlab.engines.missing import try_all
from pivotlab.engines.model.conventions import in_study_script
from pivotlab.engines.model.layout import TRANSLATIONS, hypothesis_file
from pivotlab.engines.registry import open_engine
from pivotlab.engines.spreading import runs_on_models, spread
from pivotlab.runtime.console import log, progress


class TranslateSettings(Section):
    runtime: Runtime
    decoding: Decoding
    pretrained: dict[Name, str] = field(default_factory=dict)  # evaluated without fine-tuning


def served_directions(engine: Engine, languages: list[str]) -> list[tuple[str, str]]:
    directions = [pair for pair in permutations(languages, 2) if engine.knows(*pair)]
    directions = [pair for pair in directions if not is_same_language(*pair)]
    if not directions:
        raise PivotlabError(f"{engine.name} supports no direction among {', '.join(languages)}")
    engine.require(directions)
    return directions


def require_saved(
    engines: Iterable[Engine], references: dict[str, list[str]], decoding: Decoding
) -> None:
    """Raise one error for all the references that saved translations lack in any direction."""

    def check(engine: Engine) -> None:
        jobs = [
            TranslationJob(references[source], source, target)
            for source, target in served_directions(engine, list(references))
        ]
        try_all(lambda job: engine.require_saved(job, decoding), jobs)

    try_all(check, engines)


def translate_directions(
    settings: TranslateSettings,
    trained: Mapping[str, Path],
    references: dict[str, list[str]],
    out: Path,
) -> None:
    models = {**trained, **settings.pretrained}
    engines = ((x, open_engine(str(y), settings.runtime)) for x, y in models.items())
    translate_systems(engines, {name: name for name in trained}, settings, references, out)


def translate_systems(
    engines: Iterable[tuple[str, Engine]],
    own: Mapping[str, str],
    settings: TranslateSettings,
    references: dict[str, list[str]],
    out: Path,
) -> None:
    """Write `<system>/<src>-<tgt>.txt` for each engine, and their counts to `counts.csv`.

    `own` maps each system that the pipeline trained to the checkpoint name to record for it.
    Directions that a model has no tag or prompt for are skipped; skipped languages get a warning.
    """
    engines = list(engines)
    require_saved([engine for _, engine in engines], references, settings.decoding)
    rows, systems = [], {}
    # NLLB and M2M-100 write Serbian in Cyrillic, which would score nothing on Latin references.
    latin = {
        x for x, lines in references.items() if lines == [in_study_script(y, x) for y in lines]
    }
    for name, engine in engines:
        directions = served_directions(engine, list(references))
        left_out = [x for x in references if not any(x in pair for pair in directions)]
        if left_out:
            log.warning("%s does not know %s: left out", name, ", ".join(left_out))
        systems[name] = {
            "checkpoint": own.get(name, engine.name),
            "revision": engine.revision,
            "left_out": left_out,
            "runtime": engine.describe(),
        }
        groups = defaultdict(list)
        for pair in directions:
            job = TranslationJob(references[pair[0]], *pair)
            groups[job.source, runs_on_models(engine, [pair])].append(job)
        translate = partial(_translate, engine, settings.decoding, latin, out / name)
        title, by_source = f"Translating with {name}", list(groups.values())
        for found in spread(engine, title, translate, by_source, _texts, _directions):
            rows += [{"system": name} | row for row in found]
        engine.close()
    counts = pd.DataFrame(rows, columns=["system", "src", "tgt", *asdict(TranslationCounts())])
    for name, total in counts.groupby("system")[["sentences", "in_parts", "cut"]].sum().iterrows():
        log.info(
            "%s: of %d sentences, %d were translated in parts and %d stopped at the length limit",
            name,
            *total,
        )
    for name, failed in counts[counts.failed > 0].groupby("system").failed.sum().items():
        log.warning(
            "%s gave no translation for %d sentences, which lowers its scores", name, failed
        )
    write_table(out / "counts.csv", counts)
    TRANSLATIONS.write(
        out, systems=systems, runtime=asdict(settings.runtime), decoding=asdict(settings.decoding)
    )


def _texts(jobs: list[TranslationJob]) -> int:
    return sum(len(job.texts) for job in jobs)


def _directions(jobs: list[TranslationJob]) -> list[Direction]:
    return [job.direction for job in jobs]


def _translate(
    engine: Engine, decoding: Decoding, latin: set[str], out: Path, jobs: list[TranslationJob]
) -> list[dict[str, object]]:
    """Translate one source language into all its targets, write the files and return the counts."""
    with progress(f"From {jobs[0].source}", _texts(jobs)) as bar:
        results = engine.translate(jobs, decoding, bar.update)
    rows = []
    for job, result in zip(jobs, results, strict=True):
        texts = result.texts
        if job.target in latin:
            texts = [in_study_script(text, job.target) for text in texts]
        write_lines(hypothesis_file(out, job.source, job.target), texts)
        rows.append({"src": job.source, "tgt": job.target} | asdict(result.counts))
    return rows
