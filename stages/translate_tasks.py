"""Translate the classification training sets out of English, and the test sets into English."""

from dataclasses import asdict

from pivotlab.classification.data.splits import BY_ENGINE, DOMAIN, GIVEN, TRANSLATED, stored_splits
from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.needs import require_abilities, require_saved
from pivotlab.classification.translate.quality import check_translations, quality_table
from pivotlab.classification.translate.splits import (
    TranslateTasksSettings,
    store_in,
    translate_splits,
)
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.pipeline.task_models import task_detector, task_engine


def main(workspace: Workspace) -> None:
    settings = workspace.settings("translate_tasks", TranslateTasksSettings)
    data, out = workspace.data, workspace.output(BY_ENGINE)
    plan = Plan.read(data)
    splits = stored_splits(plan.splits(GIVEN), data)

    faults, revision = [], None
    if wanted := plan.splits(BY_ENGINE):
        engine = task_engine(workspace, settings)
        translator, revision = settings.translator(engine), engine.revision
        require_abilities(engine, plan)
        require_saved(translator, plan, splits)
        by_sentence = [planned for planned in plan.adaptations() if planned.kind == DOMAIN]
        store = store_in(data, [split for planned in by_sentence for split in planned.learns_from])
        results = translate_splits(translator, wanted, splits, store)
        faults = check_translations(results, splits, plan, engine, task_detector(workspace, plan))
    workspace.write_tables(translated_tasks=quality_table(faults))
    TRANSLATED.write(out, **asdict(settings), revision=revision)


if __name__ == "__main__":
    run(main)
