"""Collecting the models, data and settings of a finished study, for its report to describe."""

from dataclasses import asdict, replace
from typing import Any

from pivotlab.classification.data.splits import ADAPTED, TRANSLATED
from pivotlab.classification.learners.encoders import ENCODERS
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.plan import Plan
from pivotlab.classification.predictions import PARTS
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.core.study import Study
from pivotlab.engines.model.layout import MODEL, MODELS, TRANSLATIONS
from pivotlab.report.facts import RunFacts
from pivotlab.translation.analysis.background import AnalysisSettings
from pivotlab.translation.corpus.layout import TESTSETS
from pivotlab.translation.remedies.registry import describe_remedies


def with_translation(facts: RunFacts, study: Study) -> RunFacts:
    data, corpus = study.data, study.read_table("corpus")
    models = MODELS.read(data / "models")["names"]
    return replace(
        facts,
        testsets=TESTSETS.read(data / "testsets"),
        models={name: MODEL.read(data / "models" / name) for name in models},
        translations=TRANSLATIONS.read(data / "translations"),
        remedies=describe_remedies(study.read_table("remedy_choices").system),
        tiers=dict(zip(corpus.language, corpus.tier_by_size, strict=True)),
        labels=study.settings("analyse", AnalysisSettings).labels,
    )


def with_classification(facts: RunFacts, study: Study, settings: Any) -> RunFacts:
    """Add the classification study's facts. `settings` is a dataclass of all its settings."""
    data, tune = study.data, study.settings("finetune", FinetuneSettings)
    roles = (ENCODERS.read(data / "encoders" / part)["roles"] for part in PARTS)
    methods = {method for task in Plan.read(data).tasks.values() for method in task.methods}
    return replace(
        facts,
        settings=asdict(settings),
        engine=TRANSLATED.read(data / "translated_tasks"),
        adapted_engines=ADAPTED.read(data / "adapted_tasks")["engines"],
        encoders={role: encoders for part in roles for role, encoders in part.items()},
        learner=LEARNERS[tune.learner].describe(tune),
        strategies={name: x.description for name, x in STRATEGIES.items() if name in methods},
    )
