"""Fine-tune the translation engine for each task, and translate the task's test sets with it."""

import shutil
from dataclasses import asdict, fields, replace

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
from pivotlab.core.digests import derive_seed
from pivotlab.core.errors import PivotlabError
from pivotlab.core.seeds import stored_seeds
from pivotlab.core.settings import validate
from pivotlab.pipeline.stage import Workspace, run
from pivotlab.pipeline.task_models import task_detector, task_engine
from pivotlab.training.curves import live_curves


def main(workspace: Workspace) -> None:
    settings = workspace.settings("adapt", AdaptSettings)
    out = workspace.output(BY_ADAPTED_ENGINE)
    faults = []
    for seed, subfolder in stored_seeds(TRANSLATED.read(workspace.data / BY_ENGINE)).items():
        own = settings
        if subfolder:  # each further seed of the engine is adapted with a seed of its own
            own = replace(settings, seed=derive_seed(settings.seed, seed))
        counts, rows = adapt_engine(workspace, own, subfolder)
        faults += [{**row, "seed": seed} for row in rows]
        ADAPTED.write(out / subfolder, engines=counts, **asdict(own))
    workspace.write_tables(adapted_tasks=quality_table(faults, adapted=True))


def adapt_engine(
    workspace: Workspace, settings: AdaptSettings, subfolder: str
) -> tuple[dict[str, dict[str, int]], list[dict[str, object]]]:
    """Adapt one training seed's engine. Return its counts of pairs, and its outputs' faults."""
    data, plan = workspace.data, Plan.read(workspace.data)
    curves = workspace.curves("adapt") / subfolder
    splits = stored_splits(plan.splits(GIVEN, BY_ENGINE), data, subfolder)
    pairs = {split: StoredPairs(split.sentence_pairs(data, subfolder)) for split in splits}
    manifest = TRANSLATED.read(data / BY_ENGINE / subfolder)
    recorded = {field.name: manifest[field.name] for field in fields(TranslateTasksSettings)}
    translation = validate(TranslateTasksSettings, recorded, "translate_tasks")

    faults, counts = [], {}
    for planned in plan.adaptations():
        engine = task_engine(workspace, translation, subfolder)
        if engine.revision != manifest["revision"]:
            raise PivotlabError(f"{engine.name} has changed; rerun translate_tasks with --force")
        vanilla, store = translation.translator(engine), store_in(data, subfolder=subfolder)
        with live_curves(curves, planned.name) as record:
            adapted = adapt_to_task(planned, vanilla, splits, pairs, settings, record, store)
        if settings.keep:
            kept = data / BY_ADAPTED_ENGINE / subfolder / "engines" / planned.name
            shutil.copytree(adapted.checkpoint.folder, kept)
        counts[planned.name] = adapted.counts
        detector = task_detector(workspace, plan)
        faults += check_translations(adapted.translated, splits, plan, engine, detector)
    return counts, faults


if __name__ == "__main__":
    run(main)
