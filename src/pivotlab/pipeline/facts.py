"""Collecting the models, data and settings of a finished study, for its report to describe."""

from dataclasses import asdict, replace
from typing import Any

from pivotlab.analysis.translation.background import AnalysisSettings
from pivotlab.classify.learners.encoders import ENCODERS
from pivotlab.classify.learners.registry import LEARNERS
from pivotlab.classify.learners.settings import FinetuneSettings
from pivotlab.classify.strategies.registry import STRATEGIES
from pivotlab.classify.tasks.plan import Plan
from pivotlab.classify.tasks.predictions import PARTS
from pivotlab.classify.tasks.splits import ADAPTED, TRANSLATED
from pivotlab.core.study import Study
from pivotlab.corpus.layout import TESTSETS
from pivotlab.mt.model.layout import MODEL, MODELS, TRANSLATIONS
from pivotlab.mt.remedies.registry import describe_remedies
from pivotlab.report.facts import RunFacts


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
