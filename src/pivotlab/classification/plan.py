"""Every evaluation, translation and training run of a study, worked out before any of them runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Generic, Self, TypeVar

from pivotlab.classification.data.splits import DOCUMENT, ORIGINAL, TASKS, VANILLA, TaskSplit
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL, STRATEGIES
from pivotlab.core.languages import ENGLISH

Encoder = TypeVar("Encoder")  # a checkpoint, or just its name

GAP, GAP_MONOLINGUAL = "gap", "gap-monolingual"  # the roles of the transfer gap's two encoders
COMPARED = "compared"  # the role of the extra encoders that translate-test is also run with


@dataclass(frozen=True)
class Task:
    training: str  # the name of its training set
    languages: Sequence[str]  # the target languages
    methods: Sequence[str]
    english: bool  # whether it has a test set in the source language
    choices: bool  # whether it is multiple choice
    gap: Sequence[str]  # the languages for which the transfer gap is decomposed
    source: str = ENGLISH  # the language of its training set
    labelled: Sequence[str] = ()  # other languages in which it has some training examples

    def split(self, name: str, part: str, language: str = "", way: str = ORIGINAL) -> TaskSplit:
        return TaskSplit(name, part, language or self.source, way, self.source)


@dataclass(frozen=True)
class Evaluation:
    """One method on one test set, which gives an accuracy for each seed."""

    task: str
    role: str  # the encoder's role, such as MULTILINGUAL or GAP
    method: str
    language: str
    train: tuple[TaskSplit, ...]
    test: TaskSplit


@dataclass(frozen=True)
class AdaptedEngine:
    """A translation engine to adapt to one task, with its training and test splits."""

    task: str
    way: str  # the kind of adaptation: DOMAIN or DOCUMENT
    learns_from: list[TaskSplit]
    makes: list[TaskSplit]


@dataclass(frozen=True)
class PlannedRun(Generic[Encoder]):
    """One classifier to train, with the evaluations that it serves and the test sets to predict."""

    encoder: Encoder
    train: tuple[TaskSplit, ...]
    seed: int
    evaluations: list[Evaluation]
    tests: list[TaskSplit]

    @property
    def originals(self) -> int:
        """Count the training splits that hold examples of their own, and not further copies."""
        return max(1, sum(split.way in (ORIGINAL, VANILLA) for split in self.train))


@dataclass(frozen=True)
class Plan:
    tasks: Mapping[str, Task]

    @classmethod
    def read(cls, data: Path) -> Self:
        return cls({name: Task(**x) for name, x in TASKS.read(data / "tasks")["tasks"].items()})

    def write(self, data: Path, groups: Mapping[str, Sequence[str]]) -> None:
        described = {name: asdict(task) for name, task in self.tasks.items()}
        TASKS.write(data / "tasks", tasks=described, groups=groups)

    @property
    def languages(self) -> set[str]:
        tasks = self.tasks.values()
        return {code for x in tasks for code in (x.source, *x.languages, *x.gap, *x.labelled)}

    def evaluations(self) -> Iterator[Evaluation]:
        for name, task in self.tasks.items():
            for method in task.methods:
                of_method = _of_ensemble if STRATEGIES[method].members else _of_strategy
                yield from of_method(name, task, method)
            if task.gap:
                yield from _of_gap(name, task)

    def adapted_engines(self) -> list[AdaptedEngine]:
        tests = (evaluation.test for evaluation in self.evaluations())
        engines: dict[tuple[str, str], AdaptedEngine] = {}
        for test in dict.fromkeys(test for test in tests if test.method.engine != VANILLA):
            key = test.name, test.way
            engine = engines.setdefault(key, AdaptedEngine(*key, [], []))
            task = self.tasks[test.name]
            engine.learns_from.append(task.split(task.training, "train", test.language, "beam"))
            engine.makes.append(test)
        return list(engines.values())

    def splits(self, *folders: str) -> list[TaskSplit]:
        """List the splits stored in these folders, each once and after its source split."""
        wanted = [split for x in self.evaluations() for split in (*x.train, x.test)]
        for engine in self.adapted_engines():
            wanted += engine.learns_from
            wanted += [test.fallback for test in engine.makes if engine.way == DOCUMENT]
        return [x for x in dict.fromkeys(_with_origins(wanted)) if x.method.folder in folders]

    def runs(
        self,
        encoders: Mapping[str, Sequence[Encoder]],
        seeds: Sequence[int],
        gap_seeds: Sequence[int],
    ) -> list[PlannedRun[Encoder]]:
        """List one run for each encoder, training set and seed, given the encoders in each role.

        Evaluations share a run wherever they can, across methods, tasks and the transfer gap. An
        encoder that the `model` setting might name also predicts translate-test's test sets, so
        that naming it finds those predictions in the work cache and does not train it again.
        """
        runs: dict[object, PlannedRun[Encoder]] = {}
        evaluations = list(self.evaluations())
        for x in evaluations:
            own_seeds = gap_seeds if x.role in (GAP, GAP_MONOLINGUAL) else seeds
            for key in product(encoders.get(x.role, ()), [x.train], own_seeds):
                runs.setdefault(key, PlannedRun(*key, [], [])).evaluations.append(x)
        for run in runs.values():
            tests = [x.test for x in run.evaluations]
            may_be_picked = any(x.role in (COMPARED, GAP_MONOLINGUAL) for x in run.evaluations)
            if may_be_picked and run.seed in seeds:
                tests += [
                    x.test for x in evaluations if (x.role, x.train) == (MONOLINGUAL, run.train)
                ]
            run.tests.extend(dict.fromkeys(tests))
        return list(runs.values())


def _with_origins(splits: Iterable[TaskSplit]) -> Iterator[TaskSplit]:
    for split in splits:
        yield from _with_origins(filter(None, [split.origin]))
        yield split


def _of_strategy(name: str, task: Task, method: str) -> Iterator[Evaluation]:
    strategy, train = STRATEGIES[method], [task.split(task.training, "train")]
    # Labelled rows in other languages reach the classifier as test examples do.
    as_tested = ORIGINAL if strategy.encoder == MULTILINGUAL else VANILLA
    train += [task.split(task.training, "train", code, as_tested) for code in task.labelled]
    if way := strategy.train:
        if task.choices and way == "sampled-back":  # sampling garbles short candidates
            way = "beam-back"
        train += [task.split(task.training, "train", code, way) for code in task.languages]
    tests = [task.split(name, "test")] if task.english else []
    tests += [task.split(name, "test", code, strategy.test) for code in task.languages]
    for role in [strategy.encoder, COMPARED] if strategy.compared else [strategy.encoder]:
        yield from (Evaluation(name, role, method, x.language, tuple(train), x) for x in tests)


def _of_ensemble(name: str, task: Task, method: str) -> Iterator[Evaluation]:
    """Yield the evaluations that an ensemble needs beyond those of its members' strategies."""
    for member in (x for x in STRATEGIES[method].members if x.name != x.method):
        for own in _of_strategy(name, task, member.method):
            if own.role != COMPARED and own.language != task.source:
                yield replace(own, method=member.name, test=replace(own.test, way=member.test))


def _of_gap(name: str, task: Task) -> Iterator[Evaluation]:
    """Yield the transfer gap's evaluations, each named `<training data>-<test data>`.

    As in Artetxe et al., `src` is the English data, `tgt` its translation and `bt` the round trip.
    """
    ways = {"tgt": "beam", "bt": "beam-back"}

    def text(of: str, split: str, language: str, kind: str) -> TaskSplit:
        return TaskSplit(of, split) if kind == "src" else TaskSplit(of, split, language, ways[kind])

    def evaluation(role: str, language: str, train: str, test: str) -> Evaluation:
        trained = text(task.training, "train", language, train)
        tested = text(name, "test", language, test)
        return Evaluation(name, role, f"{train}-{test}", language, (trained,), tested)

    yield evaluation(GAP_MONOLINGUAL, ENGLISH, "src", "src")
    yield evaluation(GAP, ENGLISH, "src", "src")
    for language in task.gap:
        for kind in ways:
            yield evaluation(GAP, language, "src", kind)
            yield evaluation(GAP, language, kind, kind)
