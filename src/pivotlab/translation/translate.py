"""Translating a multi-parallel test set in every direction."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import permutations
from pathlib import Path

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_lines
from pivotlab.core.seeds import Seed, stored_seeds
from pivotlab.core.settings import Name, Section
from pivotlab.core.tables import write_table
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import Engine, is_same_language
from pivotlab.engines.jobs import Direction, Translation, TranslationCounts, TranslationJob
from pivotlab.engines.missing import try_all
from pivotlab.engines.model.conventions import in_study_script
from pivotlab.engines.model.layout import MODELS, TRANSLATIONS, hypothesis_file
from pivotlab.engines.registry import open_engine
from pivotlab.engines.spreading import runs_on_models, spread
from pivotlab.engines.text.faults import Faults
from pivotlab.runtime.console import log, progress

_Row = dict[str, object]  # of counts.csv


class TranslateSettings(Section):
    runtime: Runtime = field(default_factory=Runtime)
    decoding: Decoding = field(default_factory=Decoding)
    pretrained: dict[Name, str] = field(default_factory=dict)  # evaluated without fine-tuning


def served_directions(engine: Engine, languages: list[str]) -> list[Direction]:
    """Return the directions among `languages` that an engine translates. None is an error."""
    directions = [
        pair
        for pair in permutations(languages, 2)
        if engine.knows(*pair) and not is_same_language(*pair)
    ]
    if not directions:
        raise PivotlabError(f"{engine.name} supports no direction among {', '.join(languages)}")
    engine.require(directions)
    return directions


def require_saved(
    engines: Iterable[Engine], references: dict[str, list[str]], decoding: Decoding
) -> None:
    """Raise one error for all the references that saved translations lack in any direction."""

    def check(engine: Engine) -> None:
        try_all(lambda job: engine.require_saved(job, decoding), _jobs(engine, references))

    try_all(check, engines)


def translate_directions(
    settings: TranslateSettings, models: Path, references: dict[str, list[str]], out: Path
) -> None:
    """Translate the references with each seed of the trained `models`, and the pretrained engines.

    The pretrained engines have no seed, and their translations lie beside the first seed's.
    """
    manifest = MODELS.read(models)
    seeds = stored_seeds(manifest)
    trained = {name: name for name in manifest["names"]}
    for subfolder in seeds.values():
        names = {name: str(models / subfolder / name) for name in trained}
        if not subfolder:
            names |= settings.pretrained
        engines = {name: open_engine(model, settings.runtime) for name, model in names.items()}
        require_saved(engines.values(), references, settings.decoding)
        translate_systems(engines, trained, settings, references, out / subfolder, list(seeds))


def translate_systems(
    engines: Mapping[str, Engine],
    checkpoints: Mapping[str, str],
    settings: TranslateSettings,
    references: dict[str, list[str]],
    out: Path,
    seeds: Sequence[Seed] = (None,),
    warn_of_losses: bool = False,
) -> None:
    """Write `<system>/<src>-<tgt>.txt` for each engine, and their counts to `counts.csv`.

    `checkpoints` maps each system that the pipeline trained to the model name to record for it,
    and `seeds` lists all the seeds with which those were trained.
    Directions that an engine does not know are skipped, and skipped languages get a warning.
    `warn_of_losses` names the lines whose numbers, placeholders or language have not survived.
    """
    # NLLB and M2M-100 write Serbian in Cyrillic, which would score nothing on Latin references.
    in_latin = {
        language
        for language, lines in references.items()
        if all(in_study_script(line, language) == line for line in lines)
    }
    rows = []
    systems = {}
    for name, engine in engines.items():
        jobs = _jobs(engine, references)
        served = {language for job in jobs for language in job.direction}
        left_out = [language for language in references if language not in served]
        if left_out:
            log.warning("%s does not know %s: left out", name, ", ".join(left_out))
        systems[name] = {
            "checkpoint": checkpoints.get(name, engine.name),
            "trained": name in checkpoints,
            "revision": engine.revision,
            "left_out": left_out,
            "runtime": engine.describe(),
        }
        system = _System(name, engine, settings.decoding, out / name, in_latin, warn_of_losses)
        rows += system.translate(jobs)
        engine.close()
    counts = pd.DataFrame(rows, columns=["system", "src", "tgt", *asdict(TranslationCounts())])
    _log_totals(counts)
    write_table(out / "counts.csv", counts)
    TRANSLATIONS.write(
        out,
        systems=systems,
        runtime=asdict(settings.runtime),
        decoding=asdict(settings.decoding),
        seeds=seeds,
    )


@dataclass(frozen=True)
class _System:
    """An engine that writes its translations of the test set into a folder."""

    name: str
    engine: Engine
    decoding: Decoding
    folder: Path
    in_latin: set[str]  # the targets whose output goes through `in_study_script`
    warns_of_losses: bool

    def translate(self, jobs: list[TranslationJob]) -> list[_Row]:
        """Translate the jobs, in parallel by source language, and return their counts."""
        groups = defaultdict(list)
        for job in jobs:
            groups[job.source, runs_on_models(self.engine, [job.direction])].append(job)
        results = spread(
            self.engine,
            f"Translating with {self.name}",
            self._translate_from_one_source,
            list(groups.values()),
            size=_count_texts,
            directions=lambda group: [job.direction for job in group],
        )
        rows = []
        faults = Faults(f"With {self.name}")
        for group_rows, group_faults in results:
            rows += group_rows
            faults.merge(group_faults)
        faults.warn()
        return rows

    def _translate_from_one_source(self, jobs: list[TranslationJob]) -> tuple[list[_Row], Faults]:
        with progress(f"From {jobs[0].source}", _count_texts(jobs)) as bar:
            results = self.engine.translate(jobs, self.decoding, bar.update)
        rows = []
        faults = Faults(self.name)
        for job, result in zip(jobs, results, strict=True):
            texts = result.texts
            if job.target in self.in_latin:
                texts = [in_study_script(text, job.target) for text in texts]
            write_lines(hypothesis_file(self.folder, job.source, job.target), texts)
            if self.warns_of_losses:
                faults.add(job, Translation(texts), partial(_place, job))
            counts = asdict(result.counts)
            rows.append({"system": self.name, "src": job.source, "tgt": job.target, **counts})
        return rows, faults


def _jobs(engine: Engine, references: dict[str, list[str]]) -> list[TranslationJob]:
    return [
        TranslationJob(references[source], source, target)
        for source, target in served_directions(engine, list(references))
    ]


def _count_texts(jobs: list[TranslationJob]) -> int:
    return sum(len(job.texts) for job in jobs)


def _place(job: TranslationJob, index: int) -> str:
    return f"{job.source}-{job.target} line {index + 1}"


def _log_totals(counts: pd.DataFrame) -> None:
    for name, rows in counts.groupby("system"):
        log.info(
            "%s: of %d sentences, %d were translated in parts and %d stopped at the length limit",
            name,
            rows.sentences.sum(),
            rows.in_parts.sum(),
            rows.cut.sum(),
        )
        if rows.failed.any():
            log.warning(
                "%s gave no translation for %d sentences, which lowers its scores",
                name,
                rows.failed.sum(),
            )
