"""Running the remedies. To add one, name it in settings.py and give it a case here."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from pivotlab.core.errors import PivotlabError
from pivotlab.corpus.layout import read_testset
from pivotlab.mt.directions import translate_systems
from pivotlab.mt.models import TrainSettings
from pivotlab.remedies.backtranslation import backtranslation
from pivotlab.remedies.baseline import EXTRA, Baseline, Candidate
from pivotlab.remedies.contrastive import Contrastive
from pivotlab.remedies.multiparallel import multiparallel
from pivotlab.remedies.pivot import Pivot
from pivotlab.remedies.settings import Remedy, RemedySettings
from pivotlab.remedies.tags import tags
from pivotlab.remedies.validation import Judge

CHOICES = ["system", "baseline", "setting", "chosen", "zero_shot", "supervised", "passes", *EXTRA]


def baseline_name(settings: RemedySettings, train: TrainSettings) -> str:
    """Empty if no remedy runs."""
    name = settings.model or next(iter(train.starts), "")
    if settings.names and name not in train.starts:
        raise PivotlabError("remedies.model must name one of the models that train has")
    if "tags" in settings.names and name not in train.models:
        raise PivotlabError(f"The remedy tags needs a model trained from scratch, unlike {name}")
    return name if settings.names else ""


def _candidates(name: Remedy, settings: RemedySettings, baseline: Baseline) -> Iterable[Candidate]:
    model = baseline.engine.checkpoint, baseline.engine.runtime
    match name:
        case "pivot":
            return [Candidate(Pivot(*model))]
        case "contrastive":
            weights = settings.contrastive.weights
            return (Candidate(Contrastive(*model, x), f"weight {x}") for x in weights)
        case "tags":
            return tags(settings.tags, baseline)
        case "backtranslation":
            assert settings.backtranslation
            return backtranslation(settings.backtranslation, baseline)
        case "multiparallel":
            assert settings.multiparallel
            return multiparallel(settings.multiparallel, baseline)


def run_remedies(settings: RemedySettings, baseline: Baseline, out: Path) -> pd.DataFrame:
    """Write `translations/` and any new `models/`. Return every candidate's validation scores."""
    rows, engines, decoding = [], {}, baseline.translate.decoding
    if settings.names:
        judge = Judge(settings.valid, baseline.data / "testsets", decoding)
        for name in (baseline.name, *settings.names):
            own = [Candidate(baseline.engine)]
            if name in settings.names:
                own = list(_candidates(name, settings, baseline))
            scores = [judge(name, candidate.engine) for candidate in own]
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
        if engine.checkpoint != baseline.engine.checkpoint:
            names[name] = name
            shutil.copytree(engine.checkpoint.folder, out / "models" / name)
    references = read_testset(baseline.data / "testsets", "references")
    translate_systems(engines.items(), names, baseline.translate, references, out / "translations")
    return pd.DataFrame(rows, columns=CHOICES)
