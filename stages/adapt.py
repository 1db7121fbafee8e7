"""Fine-tune the translation engine for each task, and translate the task's test sets with it."""

import shutil
from dataclasses import asdict, fields

from pivotlab.classification.adapt.adaptation import AdaptSettings
from pivotlab.classification.adapt.pairs import StoredPairs
from pivotlab.classification.adapt.tasks import adapt_to_task
from pivotlab.classification.data.splits import (
    ADAPTED,
    BY_ADAPTED_ENGINE,
    BY_ENGINE,
    GIVEN,
    TRANSLATED,
    stored_splits,
)
from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.quality import check_translations, quality_table
from pivotlab.classification.translate.splits import TranslateTasksSettings, store_in
from pivotlab.core.errors import PivotlabError
from pivotlab.core.settings import validate
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.pipeline.task_models import task_detector, task_engine
from pivotlab.training.curves import live_curves


def main(workspace: Workspace) -> None:
    settings = workspace.settings("adapt", AdaptSettings)
    data, out = workspace.data, workspace.output(BY_ADAPTED_ENGINE)
    curves, plan = workspace.curves("adapt"), Plan.read(data)
    splits = stored_splits(plan.splits(GIVEN, BY_ENGINE), data)
    pairs = {split: StoredPairs(split.sentence_pairs(data)) for split in splits}
    manifest = TRANSLATED.read(data / BY_ENGINE)
    recorded = {field.name: manifest[field.name] for field in fields(TranslateTasksSettings)}
    translation = validate(TranslateTasksSettings, recorded, "translate_tasks")

    faults, counts = [], {}
    for planned in plan.adaptations():
        engine = task_engine(workspace, translation)
        if engine.revision != manifest["revision"]:
            raise PivotlabError(f"{engine.name} has changed; rerun translate_tasks with --force")
        vanilla, store = translation.translator(engine), store_in(data)
        with live_curves(curves, planned.name) as record:
            adapted = adapt_to_task(planned, vanilla, splits, pairs, settings, record, store)
        if settings.keep:
            shutil.copytree(adapted.checkpoint.folder, out / "engines" / planned.name)
        counts[planned.name] = adapted.counts
        detector = task_detector(workspace, plan)
        faults += check_translations(adapted.translated, splits, plan, engine, detector)
    workspace.write_tables(adapted_tasks=quality_table(faults, adapted=True))
    ADAPTED.write(out, engines=counts, **asdict(settings))


if __name__ == "__main__":
    run(main)
