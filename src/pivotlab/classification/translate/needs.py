"""What a plan needs of an engine, checked before anything is translated."""

from dataclasses import replace
from pathlib import Path

from pivotlab.classification.data.examples import read_examples
from pivotlab.classification.data.splits import VANILLA
from pivotlab.classification.plan import Plan, Task
from pivotlab.classification.strategies import with_members
from pivotlab.classification.translate.translator import ExampleTranslator, origin_file
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.engine import Engine
from pivotlab.engines.external.missing import Missing, missing_in_two_legs
from pivotlab.engines.jobs import TranslationJob

_FOLDERS = ("translated_tasks", "adapted_tasks")


def obstacle(engine: Engine, task: Task, method: str | None) -> str:
    """Say why an engine cannot run a method, or for None the transfer gap. Return "" if it can."""
    alone = (
        replace(task, methods=with_members([method]), gap=())
        if method
        else replace(task, methods=())
    )
    splits = Plan({task.training: alone}).splits(*_FOLDERS)
    try:
        engine.require(split.direction for split in splits)
        if sampled := [split.direction for split in splits if split.method.draw is not None]:
            engine.require(sampled, sampling=True)
    except PivotlabError as error:
        return str(error)
    is_adapted = any(split.method.engine != VANILLA for split in splits)
    if is_adapted and not engine.adapts:
        return f"{engine.name} cannot be fine-tuned"
    return ""


def require_abilities(engine: Engine, plan: Plan) -> None:
    for task in plan.tasks.values():
        for method in (*task.methods, None):
            if reason := obstacle(engine, task, method):
                raise PivotlabError(f"{method or 'The transfer gap'} cannot run: {reason}")
    engine.require(split.direction for split in plan.splits(*_FOLDERS))


def missing_texts(translator: ExampleTranslator, plan: Plan, data: Path) -> Missing:
    """Return what saved translations lack. A round trip's second leg waits for its first."""
    engine, splits, found = translator.engine, plan.splits("translated_tasks"), Missing()
    for split in splits:
        first = split.origin if split.origin and split.origin in splits else split
        if engine.uses_saved([first.direction]):
            texts = [
                x for example in read_examples(origin_file(first, data)) for x in example.fields
            ]
            job = TranslationJob(texts, *first.direction)
            if first == split:
                found |= engine.missing(job, translator.beam)
            else:
                found |= missing_in_two_legs(engine, job, split.source, translator.beam)
    return found
