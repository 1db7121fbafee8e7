"""Collecting the models, data and settings of a finished study, for its report to describe."""

from dataclasses import replace

from pivotlab.classification.data.splits import ADAPTED, TRANSLATED
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.plan import Plan
from pivotlab.classification.predictions import PARTS
from pivotlab.classification.roles import ENCODERS, PinnedRoles
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.engines.model.layout import MODEL, MODELS, TRANSLATIONS
from pivotlab.pipeline.stage import Workspace
from pivotlab.report.facts import RunFacts
from pivotlab.translation.analysis.background import AnalysisSettings
from pivotlab.translation.corpus.layout import TESTSETS
from pivotlab.translation.remedies.registry import describe_remedies


def with_translation(facts: RunFacts, workspace: Workspace) -> RunFacts:
    data, corpus = workspace.data, workspace.read_table("corpus")
    models = MODELS.read(data / "models")["names"]
    return replace(
        facts,
        testsets=TESTSETS.read(data / "testsets"),
        models={name: MODEL.read(data / "models" / name) for name in models},
        translations=TRANSLATIONS.read(data / "translations"),
        remedies=describe_remedies(workspace.read_table("remedy_choices").system),
        tiers=dict(zip(corpus.language, corpus.tier_by_size, strict=True)),
        labels=workspace.settings("analyse", AnalysisSettings).labels,
    )


def with_classification(
    facts: RunFacts, workspace: Workspace, finetune: FinetuneSettings
) -> RunFacts:
    data, encoders = workspace.data, PinnedRoles()
    for part in PARTS:
        encoders |= ENCODERS.read(data / "encoders" / part)["roles"]
    used = {strategy for task in Plan.read(data).tasks.values() for strategy in task.methods}
    return replace(
        facts,
        engine=TRANSLATED.read(data / "translated_tasks"),
        adapted_engines=ADAPTED.read(data / "adapted_tasks")["engines"],
        encoders=encoders,
        learner=LEARNERS[finetune.learner].describe(finetune),
        strategies={name: STRATEGIES[name].description for name in STRATEGIES if name in used},
    )
