"""Adapting the engine to a task, and translating its test sets (Artetxe et al., 3.1.1)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from pivotlab.classification.adapt.adaptation import Adaptation, AdaptSettings, adapt
from pivotlab.classification.adapt.pairs import DocumentPairs, Pairs
from pivotlab.classification.data.splits import DOCUMENT, Splits, TaskSplit
from pivotlab.classification.plan import PlannedAdaptation
from pivotlab.classification.translate.splits import Store, translate_splits
from pivotlab.classification.translate.translator import ExampleTranslator, TranslatedExamples
from pivotlab.core.errors import PivotlabError
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.runtime.checkpoints import Checkpoint, fetch_weights
from pivotlab.runtime.console import log
from pivotlab.training.curves import Point


@dataclass(frozen=True)
class AdaptedEngine:
    checkpoint: Checkpoint  # in the work cache
    counts: dict[str, int]  # the `pairs` that it was trained on, and those that were `too_long`
    translated: dict[TaskSplit, TranslatedExamples]  # the task's test sets


def adapt_to_task(
    planned: PlannedAdaptation,
    vanilla: ExampleTranslator,
    splits: Splits,
    sentence_pairs: Mapping[TaskSplit, Pairs],
    settings: AdaptSettings,
    record: Callable[[Point], None] = lambda point: None,
    store: Store | None = None,
) -> AdaptedEngine:
    """Fine-tune the engine on its own translations of a training set, and translate with it.

    Domain adaptation learns from `sentence_pairs`, and document adaptation from whole examples.
    """
    engine, title = vanilla.engine, f"Adapting to {planned.task}, {planned.kind}"
    if not isinstance(engine, ModelEngine):
        raise PivotlabError(f"{engine.name} cannot be fine-tuned")

    documents = planned.kind == DOCUMENT
    pairs: dict[str, Pairs] = {}
    for split in planned.learns_from:
        if documents:
            pairs[split.language] = DocumentPairs(splits[split.origin], splits[split])
        else:
            pairs[split.language] = sentence_pairs[split]
    if not any(any(of_language) for of_language in pairs.values()):
        raise PivotlabError(
            f"{title}: there are no pairs to train on, because {engine.name} left a field of "
            "every example empty. Try another engine"
        )

    start, target = fetch_weights(engine.checkpoint), planned.makes[0].source
    checkpoint, counts = adapt(Adaptation(title, start, pairs, documents, settings, target), record)
    if counts["too_long"]:
        log.warning("%s: %d training pairs were too long and left out", title, counts["too_long"])
    translator = replace(vanilla, engine=ModelEngine(checkpoint, engine.runtime))
    tests = [split for split in planned.makes if len(splits[split.origin])]
    translated = translate_splits(translator, tests, splits, store, planned.name)
    return AdaptedEngine(checkpoint, counts, translated)
