"""Running the remedies: tuning each on validation text, then translating the test set."""

import shutil
from pathlib import Path

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.baseline import EXTRA, Baseline, Candidate
from pivotlab.translation.remedies.registry import REMEDIES, RemedySettings
from pivotlab.translation.remedies.validation import ValidationScorer
from pivotlab.translation.trainers import TrainSettings
from pivotlab.translation.translate import translate_systems

CHOICES = ["system", "baseline", "setting", "chosen", "zero_shot", "supervised", "passes", *EXTRA]


def baseline_name(settings: RemedySettings, train: TrainSettings) -> str:
    """Check and return the name of the baseline model, or return "" if no remedy runs."""
    name = settings.model or next(iter(train.starts), "")
    if settings.names and name not in train.starts:
        raise PivotlabError("remedies.model must name a model in train.models or train.finetuned")
    for remedy in settings.names:
        if REMEDIES[remedy].from_scratch and name not in train.models:
            raise PivotlabError(
                f"The remedy {remedy} needs a model trained from scratch, but {name} is fine-tuned"
            )
    return name if settings.names else ""


def run_remedies(settings: RemedySettings, baseline: Baseline, out: Path) -> pd.DataFrame:
    """Write `translations/` and any new `models/`. Return every candidate's validation scores."""
    rows, engines, decoding = [], {}, baseline.translate.decoding
    if settings.names:
        scorer = ValidationScorer(settings.valid, baseline.data / "testsets", decoding)
        for name in (baseline.name, *settings.names):
            own = [Candidate(baseline.engine)]
            if name in settings.names:
                own = list(REMEDIES[name].candidates(getattr(settings, name, None), baseline))
            scores = [scorer(name, candidate.engine) for candidate in own]
            best = max(range(len(own)), key=lambda index: scores[index]["zero_shot"])
            rows += [
                {"system": name, "baseline": baseline.name, "setting": x.setting}
                | {"chosen": x is own[best], **score, "passes": x.engine.passes}
                | dict.fromkeys(EXTRA, 0)
                | x.extra
                for x, score in zip(own, scores, strict=True)
            ]
            if name != baseline.name:
                engines[name] = own[best].engine
    names = dict.fromkeys(engines, baseline.name)
    for name, engine in engines.items():
        if isinstance(engine, ModelEngine) and engine.checkpoint != baseline.engine.checkpoint:
            names[name] = name
            shutil.copytree(engine.checkpoint.folder, out / "models" / name)
    references = read_testset(baseline.data / "testsets", "references")
    translate_systems(engines.items(), names, baseline.translate, references, out / "translations")
    return pd.DataFrame(rows, columns=CHOICES)
