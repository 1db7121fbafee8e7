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
from pivotlab.pipeline.task_models import engine_seeds, task_detector, task_engine


def main(workspace: Workspace) -> None:
    settings = workspace.settings("translate_tasks", TranslateTasksSettings)
    data, out = workspace.data, workspace.output(BY_ENGINE)
    plan = Plan.read(data)
    splits = stored_splits(plan.splits(GIVEN), data)
    wanted = plan.splits(BY_ENGINE)
    by_sentence = [planned for planned in plan.adaptations() if planned.kind == DOMAIN]
    with_pairs = [split for planned in by_sentence for split in planned.learns_from]

    faults = []
    seeds = engine_seeds(workspace, settings)
    for seed, subfolder in seeds.items():
        revision = None
        if wanted:
            engine = task_engine(workspace, settings, subfolder)
            translator, revision = settings.translator(engine), engine.revision
            require_abilities(engine, plan)
            require_saved(translator, plan, splits)
            store = store_in(data, with_pairs, subfolder)
            results = translate_splits(translator, wanted, splits, store)
            rows = check_translations(results, splits, plan, engine, task_detector(workspace, plan))
            faults += [{**row, "seed": seed} for row in rows]
        TRANSLATED.write(out / subfolder, **asdict(settings), revision=revision, seeds=list(seeds))
    workspace.write_tables(translated_tasks=quality_table(faults))


if __name__ == "__main__":
    run(main)
