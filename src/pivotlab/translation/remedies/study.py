"""Running the remedies: tuning each on validation text, then translating the test set."""

import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.baseline import Baseline, Candidate, TrainingCost
from pivotlab.translation.remedies.registry import REMEDIES, RemedySettings
from pivotlab.translation.remedies.validation import ValidationScorer
from pivotlab.translation.trainers import TrainSettings
from pivotlab.translation.translate import translate_systems

_COLUMNS = [
    "system",
    "baseline",
    "setting",
    "chosen",
    "zero_shot",
    "supervised",
    "passes",
    *asdict(TrainingCost()),
    "seed",
]


def baseline_name(settings: RemedySettings, train: TrainSettings) -> str:
    """Check and return the name of the baseline model, or return "" if no remedy runs."""
    if not settings.names:
        return ""
    name = settings.model or next(iter(train.starts), "")
    if name not in train.starts:
        raise PivotlabError("remedies.model must name a model in train.models or train.finetuned")
    for remedy in settings.names:
        if REMEDIES[remedy].from_scratch and name not in train.models:
            raise PivotlabError(
                f"The remedy {remedy} needs a model trained from scratch, but {name} is fine-tuned"
            )
    return name


def run_remedies(settings: RemedySettings, baseline: Baseline, out: Path) -> pd.DataFrame:
    """Write `translations/` and any new `models/`. Return every candidate's validation scores.

    Each training seed's model gets its own remedies, which are tuned for it.
    """
    references = read_testset(baseline.data / "testsets", "references")
    seeds = baseline.train.all_seeds
    rows = []
    for seed in seeds:
        own = baseline.for_seed(seed)
        engines, candidates = _tune(settings, own)
        rows += [{**candidate, "seed": seed} for candidate in candidates]
        checkpoints = {}
        for name, engine in engines.items():
            if isinstance(engine, ModelEngine) and engine.checkpoint != own.engine.checkpoint:
                checkpoints[name] = name
                shutil.copytree(engine.checkpoint.folder, out / "models" / own.subfolder / name)
            else:
                checkpoints[name] = own.name
        folder = out / "translations" / own.subfolder
        translate_systems(engines, checkpoints, own.translate, references, folder, seeds)
    return pd.DataFrame(rows, columns=_COLUMNS)


def _tune(
    settings: RemedySettings, baseline: Baseline
) -> tuple[dict[str, Engine], list[dict[str, object]]]:
    """Return each remedy's best candidate, and a row for every candidate and for the baseline."""
    if not settings.names:
        return {}, []
    score = ValidationScorer(
        settings.valid, baseline.data / "testsets", baseline.translate.decoding
    )
    rows = []

    def choose(system: str, candidates: list[Candidate]) -> Engine:
        scores = [score(system, candidate.engine) for candidate in candidates]
        best = max(range(len(candidates)), key=lambda index: scores[index]["zero_shot"])
        for index, candidate in enumerate(candidates):
            rows.append(
                {
                    "system": system,
                    "baseline": baseline.name,
                    "setting": candidate.setting,
                    "chosen": index == best,
                    "passes": candidate.engine.passes,
                    **scores[index],
                    **asdict(candidate.cost),
                }
            )
        return candidates[best].engine

    choose(baseline.name, [Candidate(baseline.engine)])
    engines = {}
    for name in settings.names:
        candidates = REMEDIES[name].candidates(settings.of(name), baseline)
        engines[name] = choose(name, list(candidates))
    return engines, rows
