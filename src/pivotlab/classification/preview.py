"""What `compare` and `diagnose` check and print before they start: the data, and the work."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pivotlab.classification.candidates import Candidates, by_engine, plan_for, trained_together
from pivotlab.classification.data.splits import TaskSplit
from pivotlab.classification.data.user.task import ByLanguage, UserTask
from pivotlab.classification.experiment import Experiment
from pivotlab.classification.learners.int8 import shared_tokenizer
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.plan import Plan
from pivotlab.classification.roles import Roles
from pivotlab.classification.rounds import CompareOptions, why_not_finetuned
from pivotlab.classification.strategies import MULTILINGUAL, STRATEGIES
from pivotlab.classification.translate.needs import require_abilities, require_saved
from pivotlab.classification.workload import Size, Workload, measure, workload
from pivotlab.core.varieties import language_name
from pivotlab.engines.missing import try_all
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.runtime.console import log

Line = tuple[str, str]  # a heading and its text
Sizes = Mapping[TaskSplit, Size]


def describe_comparison(
    experiment: Experiment, candidates: Candidates, options: CompareOptions
) -> str:
    sizes, methods = _sizes(experiment), candidates.methods
    strategies = [name for name in STRATEGIES if any(name == m.strategy for m in methods)]
    lines = [*_data_lines(experiment.task), ("Methods", ", ".join(strategies))]
    lines.append(_encoder_line(experiment))
    if experiment.classifier:
        lines.append(("Classifier", experiment.classifier.name))
    lines += [("Note", note) for note in experiment.notes]
    for label, plan in engine_plans(experiment, candidates).items():
        lines += _engine_lines(experiment, label, candidates.notes[label], plan, sizes)

    loads = [
        _workload(experiment, plan_for(experiment, group), sizes, experiment.encoders_for(group))
        for group in trained_together(method for method in methods if not method.learner)
    ]
    if loads:
        heading, work = _training_line(experiment, loads)
        if len(experiment.encoders) > 1 and experiment.engines:
            work += "; fewer if an encoder falls behind before anything is translated"
        lines.append((heading, work))
    if not options.learner:
        reason = why_not_finetuned(experiment, options)
        leaders = f"the leading strategies, at most {experiment.settings.leaders.most}"
        lines.append(("Fine-tuning", f"none, {reason}" if reason else leaders))
    return _aligned(lines)


def describe_diagnosis(experiment: Experiment, plan: Plan) -> str:
    sizes = _sizes(experiment)
    (task,) = plan.tasks.values()
    lines = [
        *_data_lines(experiment.task),
        ("The gap for", ", ".join(task.gap)),
        _encoder_line(experiment),
        *_engine_lines(experiment, "", [], plan, sizes),
        _training_line(experiment, [_workload(experiment, plan, sizes, experiment.encoders[""])]),
    ]
    return _aligned(lines)


def engine_plans(experiment: Experiment, candidates: Candidates) -> dict[str, Plan]:
    groups = by_engine(candidates.methods)
    return {label: plan_for(experiment, groups[label]) for label in experiment.engines}


def check_engines(experiment: Experiment, plans: Mapping[str, Plan]) -> None:
    """Check that each engine can do what its plan needs, without fetching any weights."""
    settings, splits = experiment.settings, experiment.task.splits()
    for label, plan in plans.items():
        require_abilities(experiment.engines[label], plan)
        if plan.adaptations():
            settings.adapt.require()

    def require_its_saved_texts(label: str) -> None:
        translator = settings.translate_tasks.translator(experiment.engines[label])
        require_saved(translator, plans[label], splits)

    try_all(require_its_saved_texts, list(plans))


def warn_of_long_texts(experiment: Experiment) -> None:
    """Count the examples that each encoder cannot read to their end."""
    task = experiment.task
    reads_all: dict[Checkpoint, bool] = {}
    for roles in experiment.encoders.values():
        for role, encoders in roles.items():
            for encoder in encoders:
                reads_all[encoder] = reads_all.get(encoder, False) or role == MULTILINGUAL

    if experiment.classifier:
        reads_all[experiment.classifier] = True

    for encoder in reads_all:
        examples = [
            example
            for split, of_split in task.splits().items()
            if (reads_all[encoder] or split.language == task.source)
            and (split.split != "test" or split.language in task.tests)
            for example in of_split
        ]
        tokenizer = shared_tokenizer(encoder.folder, encoder.name)
        limit = min(experiment.settings.finetune.max_tokens, tokenizer.model_max_length)
        too_long = 0
        for example in examples:
            # A text has hardly more tokens than bytes, so short ones need not be tokenised.
            if len("".join([*example.fields, example.cue]).encode()) > limit / 2:
                encoded = [
                    tokenizer(*texts, verbose=False)["input_ids"] for texts in example.inputs
                ]
                too_long += max(map(len, encoded)) > limit
        if too_long:
            log.warning(
                "%d of %d examples are longer than the %d tokens that %s reads, so their ends "
                "are ignored. The setting finetune.max_tokens raises that, up to the encoder's "
                "own limit",
                too_long,
                len(examples),
                limit,
                encoder.name,
            )


def _aligned(lines: Sequence[Line]) -> str:
    return "\n".join(f"{heading:<13}{text}" for heading, text in lines if text)


def _data_lines(task: UserTask) -> list[Line]:
    def counts(rows: ByLanguage) -> str:
        return ", ".join(f"{language} {len(rows[language]):,}" for language in rows)

    training = f"{len(task.train[task.source]):,} {language_name(task.source)} examples"
    others = {language: rows for language, rows in task.train.items() if language != task.source}
    if others:
        training += f", and {counts(others)}"
    test = counts(task.tests)
    if len(task.tests) > 1:
        test += f"; {task.linked}"
    if not task.is_tested:
        test = f"{test}; " if test else ""
        test += "no labelled examples in a target language, so accuracy there cannot be measured"
    labels = Counter(task.labels)
    return [
        ("Training", training if labels else ""),
        ("Labels", ", ".join(f"{label!r} {count:,}" for label, count in labels.most_common())),
        ("Dev", counts(task.dev)),
        ("Test", test),
        ("Unlabelled", counts(task.unlabelled)),
    ]


def _encoder_line(experiment: Experiment) -> Line:
    names = [
        encoder.name
        for roles in experiment.encoders.values()
        for encoders in roles.values()
        for encoder in encoders
    ]
    return "Encoders", ", ".join(dict.fromkeys(names))


def _engine_lines(
    experiment: Experiment, label: str, notes: Sequence[str], plan: Plan, sizes: Sizes
) -> Iterator[Line]:
    name = experiment.engines[label].name
    load = workload(plan, sizes, runs=[], settings=experiment.settings.finetune)
    yield "Engine", f"{name}, as @{label}" if label else name
    for note in notes:
        yield "", note
    yield "Translating", f"about {load.sentences + load.adapted_sentences:,.0f} sentences"
    if load.adapted_engines:
        engines = "1 engine" if load.adapted_engines == 1 else f"{load.adapted_engines} engines"
        yield "Adapting", f"{engines}, for {experiment.settings.adapt.steps:,} updates each"


def _training_line(experiment: Experiment, loads: Sequence[Workload]) -> Line:
    count, updates = sum(load.classifiers for load in loads), sum(load.updates for load in loads)
    text = "1 classifier" if count == 1 else f"{count} classifiers"
    if updates:
        text += f", with at most {updates:,} updates in all"
    return LEARNERS[experiment.learners[""]].activity, text


def _sizes(experiment: Experiment) -> Sizes:
    splitter = experiment.settings.translate_tasks.beam.splitter if experiment.engines else None
    splits = experiment.task.splits()
    return {split: measure(splits[split], split.language, splitter) for split in splits}


def _workload(experiment: Experiment, plan: Plan, sizes: Sizes, encoders: Roles) -> Workload:
    settings = replace(experiment.settings.finetune, learner=experiment.learners[""])
    runs = plan.runs(encoders, settings.seeds, settings.gap_seeds)
    return workload(plan, sizes, runs, settings)
