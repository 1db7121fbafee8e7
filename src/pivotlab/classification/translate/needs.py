"""What a plan needs of an engine, checked before anything is translated."""

from dataclasses import replace

from pivotlab.classification.data.examples import all_fields
from pivotlab.classification.data.splits import BY_ENGINE, Splits, TaskSplit
from pivotlab.classification.plan import Plan, Task
from pivotlab.classification.strategies import with_members
from pivotlab.classification.translate.translator import ExampleTranslator
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.engine import Engine
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.missing import try_all


def obstacle(engine: Engine, task: Task, strategy: str) -> str:
    """Say why an engine cannot run a strategy, or return "" if it can."""
    return _obstacle(engine, replace(task, methods=with_members([strategy]), gap=()))


def require_abilities(engine: Engine, plan: Plan) -> None:
    for task in plan.tasks.values():
        for strategy in task.methods:
            if reason := obstacle(engine, task, strategy):
                raise PivotlabError(f"{strategy} cannot run: {reason}")
        if reason := _obstacle(engine, replace(task, methods=())):
            raise PivotlabError(f"The transfer gap cannot run: {reason}")


def require_saved(translator: ExampleTranslator, plan: Plan, splits: Splits) -> None:
    """Raise one error for all the texts that saved translations lack. Run no other engine."""

    def require(split: TaskSplit) -> None:
        first_leg = split.origin if split.is_round_trip else split
        job = TranslationJob(all_fields(splits[first_leg.origin]), *first_leg.direction)
        back_into = split.source if split.is_round_trip else None
        translator.engine.require_saved(job, translator.beam, back_into)

    wanted = plan.splits(BY_ENGINE)
    try_all(require, [split for split in wanted if translator.engine.uses_saved([split.direction])])


def _obstacle(engine: Engine, task: Task) -> str:
    plan = Plan({task.training: task})
    splits = plan.translated_splits()
    try:
        engine.require(split.direction for split in splits)
        if sampled := [split.direction for split in splits if split.kind.draw is not None]:
            engine.require(sampled, sampling=True)
    except PivotlabError as error:
        return str(error)
    if plan.adaptations() and not engine.adapts:
        return f"{engine.name} cannot be fine-tuned"
    return ""
