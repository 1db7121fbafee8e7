"""The settings of the tasks, and the plan that follows from them."""

from collections.abc import Collection, Mapping
from dataclasses import field
from typing import Literal, NoReturn

from pivotlab.classification.data.benchmarks.own import TaskFiles, own_benchmark
from pivotlab.classification.data.benchmarks.registry import BENCHMARKS, Benchmark
from pivotlab.classification.plan import Plan, Task
from pivotlab.classification.strategies import STRATEGIES, WITH_UNLABELLED, with_members
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH, Code
from pivotlab.core.settings import Count, Name, Section, require_distinct, validate


class TaskSettings(Section):
    languages: tuple[Code, ...] | None = None  # target languages; by default all the benchmark's
    methods: tuple[str, ...] | None = None  # default: all that apply but ensemble-translations
    gap: bool = False  # whether to decompose the transfer gap into its sources
    train_on: tuple[str, ...] | None = None  # a subset of the benchmark's training sets
    train: Count | None = None  # examples to take from each training set; all by default
    test: Count | None = None  # examples to take from each test set; all by default
    evaluate_on: Literal["test", "dev"] = "test"  # use dev when tuning settings
    folder: str | None = None  # a folder with your own copy of MARC
    files: TaskFiles | None = None  # the labelled files of a task of your own

    def __post_init__(self) -> None:
        for name in ("languages", "methods", "train_on"):
            if values := getattr(self, name):
                require_distinct(name, values)
        if ENGLISH in (self.languages or ()) and not self.files:
            raise ValueError("remove en from languages, which lists only the target languages")
        sets = dict.fromkeys(name for x in BENCHMARKS.values() for name in x.training)
        for kind, values, known in (
            ("methods", self.methods, [name for name in STRATEGIES if name not in WITH_UNLABELLED]),
            ("training sets", self.train_on, list(sets)),
        ):
            if unknown := sorted(set(values or ()) - set(known)):
                raise ValueError(f"unknown {kind} {unknown}; known: {', '.join(known)}")


Tasks = dict[str, TaskSettings]
Groups = dict[Name, tuple[Code, ...]]


class GapSettings(Section):
    # Named groups of the languages that the English data is translated into.
    groups: Groups = field(default_factory=dict)

    def __post_init__(self) -> None:
        codes = [ENGLISH, *(code for group in self.groups.values() for code in group)]
        if len(set(codes)) < len(codes):
            raise ValueError("groups may name each language once, and English not at all")


def find_benchmark(name: str, task: TaskSettings) -> Benchmark:
    if task.files and name not in BENCHMARKS:
        return own_benchmark(validate(Name, name, "tasks"), task.files)
    if task.files:
        raise PivotlabError(f"Rename your task {name}: a benchmark has that name")
    if name not in BENCHMARKS:
        raise PivotlabError(
            f"Unknown task {name}. Known: {', '.join(BENCHMARKS)}. A task of your own needs `files`"
        )
    return BENCHMARKS[name]


def training_sets(name: str, task: TaskSettings) -> tuple[str, ...]:
    return task.train_on or tuple(find_benchmark(name, task).training)


def plan_tasks(tasks: Mapping[str, TaskSettings], groups: Groups) -> Plan:
    """Build the plan from the settings alone, so that mistakes show before any download."""
    if not tasks:
        raise PivotlabError(f"tasks needs at least one of {', '.join(BENCHMARKS)}")
    gap = [code for group in groups.values() for code in group]
    return Plan({name: _task(name, task, gap) for name, task in tasks.items()})


def _has_translations(benchmark: Benchmark, strategy_name: str) -> bool:
    """Say whether a benchmark comes with any translations that a strategy takes from it."""
    strategy = STRATEGIES[strategy_name]
    splits = strategy.official_splits
    return all(benchmark.translation(split, getattr(strategy, split)) for split in splits)


def _task(name: str, task: TaskSettings, gap: list[str]) -> Task:
    def refuse(fault: str, names: Collection[str] = ()) -> NoReturn:
        raise PivotlabError(f"The task {name} {fault} {', '.join(sorted(names))}".rstrip())

    benchmark, sets = find_benchmark(name, task), training_sets(name, task)
    offered = [code for code in benchmark.languages if code != benchmark.source]
    languages = offered if task.languages is None else list(task.languages)
    if unknown := set(languages) - set(offered):
        refuse("has no test set in", unknown)

    possible = [x for x in STRATEGIES if languages and _has_translations(benchmark, x)]
    if not sets:
        untrainable = [x for x in STRATEGIES if STRATEGIES[x].needs_training_set]
        if asked := set(task.methods or ()) & set(untrainable):
            refuse("has no training set for", asked)
        if task.gap:
            refuse("has no training set for the gap")
        possible = [x for x in possible if x not in untrainable]
    usual = [strategy for strategy in possible if STRATEGIES[strategy].in_pipeline]
    strategies = with_members(usual if task.methods is None else task.methods)
    if impossible := set(strategies) - set(possible):
        refuse("has no target language or no official translation for", impossible)
    if unknown := set(sets) - set(benchmark.training):
        refuse("cannot train on", unknown)

    has_source_test = benchmark.source in benchmark.languages
    if task.gap and not has_source_test:
        refuse("has no English test set for the gap")
    if task.gap and benchmark.source != ENGLISH:
        refuse("must be trained on English for the gap")
    if task.gap and not gap:
        refuse("has no language for the gap in gap.groups")
    if not strategies and not task.gap:
        refuse("has neither a method nor `gap: true`")
    if task.folder and not benchmark.own_copy:
        refuse("cannot be read from a folder")

    training = "+".join(sets)
    if sets and task.train:
        training += f".{task.train}"
    return Task(
        training=training,
        languages=languages,
        methods=strategies,
        english=has_source_test,
        choices=benchmark.choices,
        gap=gap if task.gap else [],
        source=benchmark.source,
        labelled=benchmark.labelled,
    )
