"""Every evaluation, translation and training run of a study, worked out before any of them runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Generic, Self, TypeVar

from pivotlab.classification.data.splits import (
    BY_ADAPTED_ENGINE,
    BY_ENGINE,
    DOCUMENT,
    GIVEN,
    ORIGINAL,
    TASKS,
    VANILLA,
    TaskSplit,
)
from pivotlab.classification.strategies import MONOLINGUAL, MULTILINGUAL, STRATEGIES
from pivotlab.core.languages import ENGLISH

Encoder = TypeVar("Encoder")  # a checkpoint, or just its name

GAP, GAP_MONOLINGUAL = "gap", "gap-monolingual"  # the roles of the transfer gap's two encoders
TRAINED = "trained"  # the role of the classifier for the tasks that have no training set
COMPARED = "compared"  # the role of the extra encoders that translate-test is also run with
RIVAL = "rival"  # the role of those that run every strategy. Their predictions count as COMPARED


@dataclass(frozen=True)
class Task:
    """What is to be run on one task. The manifest of `tasks/` stores these fields by name."""

    training: str  # the name of its training set, or empty if it has none
    languages: Sequence[str]  # the target languages
    methods: Sequence[str]  # the strategies
    english: bool  # whether it has a test set in the source language
    choices: bool  # whether it is multiple choice
    gap: Sequence[str]  # the languages for which the transfer gap is decomposed
    source: str = ENGLISH  # the language of its training set
    labelled: Sequence[str] = ()  # other languages in which it has some training examples

    def train(self, language: str = "", translation: str = ORIGINAL) -> TaskSplit:
        return TaskSplit(self.training, "train", language or self.source, translation, self.source)

    def test(self, name: str, language: str = "", translation: str = ORIGINAL) -> TaskSplit:
        return TaskSplit(name, "test", language or self.source, translation, self.source)


@dataclass(frozen=True)
class Evaluation:
    """One strategy on one test set, which gives an accuracy for each seed."""

    task: str
    role: str  # the encoder's role, such as MULTILINGUAL or GAP
    method: str  # as result tables name it: a strategy, an ensemble's member or a step of the gap
    language: str
    train: tuple[TaskSplit, ...]
    test: TaskSplit
    unlabelled: tuple[TaskSplit, ...] = ()  # the text on which it centres each language
    self_trained: bool = False


@dataclass(frozen=True)
class PlannedAdaptation:
    """A translation engine to adapt to one task, with its training and test splits."""

    task: str
    kind: str  # DOMAIN or DOCUMENT
    learns_from: list[TaskSplit]
    makes: list[TaskSplit]

    @property
    def name(self) -> str:
        return f"{self.task}.{self.kind}"


@dataclass(frozen=True)
class PlannedRun(Generic[Encoder]):
    """One classifier to train, with the evaluations that it serves and the test sets to predict."""

    encoder: Encoder
    train: tuple[TaskSplit, ...]
    unlabelled: tuple[TaskSplit, ...]
    self_trained: bool
    seed: int
    evaluations: list[Evaluation]
    tests: list[TaskSplit]

    @property
    def originals(self) -> int:
        """Count the first training splits, which hold each labelled example once.

        The splits after them are translated copies. They get other epochs, and an example that is
        held out takes its copies with it.
        """
        return max(1, sum(split.translation in (ORIGINAL, VANILLA) for split in self.train))


@dataclass(frozen=True)
class Plan:
    tasks: Mapping[str, Task]
    unlabelled: tuple[TaskSplit, ...] = ()  # only `compare` has any, so they are never stored

    @classmethod
    def read(cls, data: Path) -> Self:
        described = TASKS.read(data / GIVEN)["tasks"]
        return cls({name: Task(**fields) for name, fields in described.items()})

    def write(self, data: Path, groups: Mapping[str, Sequence[str]]) -> None:
        described = {name: asdict(task) for name, task in self.tasks.items()}
        TASKS.write(data / GIVEN, tasks=described, groups=groups)

    @property
    def languages(self) -> set[str]:
        languages = set()
        for task in self.tasks.values():
            languages |= {task.source, *task.languages, *task.gap, *task.labelled}
        return languages

    def evaluations(self) -> Iterator[Evaluation]:
        for name, task in self.tasks.items():
            for strategy in task.methods:
                if STRATEGIES[strategy].members:
                    yield from _ensemble_evaluations(name, task, strategy)
                else:
                    yield from _strategy_evaluations(name, task, strategy, self.unlabelled)
            if task.gap:
                yield from _gap_evaluations(name, task)

    def adaptations(self) -> list[PlannedAdaptation]:
        adaptations: dict[tuple[str, str], PlannedAdaptation] = {}
        for test in dict.fromkeys(evaluation.test for evaluation in self.evaluations()):
            if test.kind.engine == VANILLA:
                continue
            key = test.name, test.translation
            adaptation = adaptations.setdefault(key, PlannedAdaptation(*key, [], []))
            adaptation.learns_from.append(self.tasks[test.name].train(test.language, "beam"))
            adaptation.makes.append(test)
        return list(adaptations.values())

    def splits(self, *folders: str) -> list[TaskSplit]:
        """List all splits, or those stored in some folders, each once and after its origin."""
        wanted = []
        for evaluation in self.evaluations():
            wanted += [*evaluation.train, *evaluation.unlabelled, evaluation.test]
        for adaptation in self.adaptations():
            wanted += adaptation.learns_from
            if adaptation.kind == DOCUMENT:
                wanted += [test.fallback for test in adaptation.makes]
        needed = []
        for split in wanted:  # a round trip is two steps from the split that is given
            needed += [split.origin.origin, split.origin, split]
        return [
            split for split in dict.fromkeys(needed) if not folders or split.kind.folder in folders
        ]

    def translated_splits(self) -> list[TaskSplit]:
        return self.splits(BY_ENGINE, BY_ADAPTED_ENGINE)

    def runs(
        self,
        encoders: Mapping[str, Sequence[Encoder]],
        seeds: Sequence[int],
        gap_seeds: Sequence[int],
    ) -> list[PlannedRun[Encoder]]:
        """List one run for each encoder, training set and seed, given the encoders in each role.

        Evaluations share a run wherever they can, across strategies, tasks and the transfer gap. An
        encoder that the `model` setting might name also predicts translate-test's test sets, so
        that naming it finds those predictions in the work cache and does not train it again.
        """
        runs: dict[object, PlannedRun[Encoder]] = {}
        evaluations = list(self.evaluations())
        for evaluation in evaluations:
            its_seeds = gap_seeds if evaluation.role in (GAP, GAP_MONOLINGUAL) else seeds
            data = evaluation.train, evaluation.unlabelled, evaluation.self_trained
            for (encoder, served), seed in product(_runners(evaluation, encoders), its_seeds):
                key = encoder, *data, seed
                run = runs.setdefault(key, PlannedRun(*key, [], []))
                if served not in run.evaluations:
                    run.evaluations.append(served)
        translate_test = [item for item in evaluations if item.role == MONOLINGUAL]
        for run in runs.values():
            tests = [evaluation.test for evaluation in run.evaluations]
            roles = {evaluation.role for evaluation in run.evaluations}
            if roles & {COMPARED, GAP_MONOLINGUAL} and run.seed in seeds:
                tests += [item.test for item in translate_test if item.train == run.train]
            run.tests.extend(dict.fromkeys(tests))
        return list(runs.values())


def _runners(
    evaluation: Evaluation, encoders: Mapping[str, Sequence[Encoder]]
) -> list[tuple[Encoder, Evaluation]]:
    """Return each encoder that runs an evaluation, with the evaluation in that encoder's role."""
    own = encoders.get(evaluation.role if evaluation.train else TRAINED, ())
    runners = [(encoder, evaluation) for encoder in own]
    if evaluation.train and evaluation.role in (MULTILINGUAL, MONOLINGUAL):
        as_compared = replace(evaluation, role=COMPARED)
        runners += [(rival, as_compared) for rival in encoders.get(RIVAL, ()) if rival not in own]
    return runners


def _strategy_evaluations(
    name: str, task: Task, strategy_name: str, unlabelled: tuple[TaskSplit, ...] = ()
) -> Iterator[Evaluation]:
    strategy = STRATEGIES[strategy_name]
    train = [task.train()] if task.training else []
    # Labelled rows in other languages reach the classifier as test examples do.
    as_tested = ORIGINAL if strategy.encoder == MULTILINGUAL else VANILLA
    train += [task.train(language, as_tested) for language in task.labelled]
    if translation := strategy.train:
        if task.choices and translation == "sampled-back":  # sampling garbles short candidates
            translation = "beam-back"
        train += [task.train(language, translation) for language in task.languages]

    tests = [task.test(name)] if task.english else []
    tests += [task.test(name, language, strategy.test) for language in task.languages]
    roles = [strategy.encoder, COMPARED] if strategy.compared and train else [strategy.encoder]
    for role, test in product(roles, tests):
        evaluation = Evaluation(name, role, strategy_name, test.language, tuple(train), test)
        if strategy.centred:
            evaluation = replace(
                evaluation, unlabelled=unlabelled, self_trained=strategy.self_trained
            )
        yield evaluation


def _ensemble_evaluations(name: str, task: Task, ensemble: str) -> Iterator[Evaluation]:
    """Yield the evaluations that an ensemble needs beyond those of its members' strategies."""
    for member in STRATEGIES[ensemble].members:
        if member.name == member.strategy:
            continue
        for usual in _strategy_evaluations(name, task, member.strategy):
            if usual.role != COMPARED and usual.language != task.source:
                test = replace(usual.test, translation=member.test)
                yield replace(usual, method=member.name, test=test)


def _gap_evaluations(name: str, task: Task) -> Iterator[Evaluation]:
    """Yield the transfer gap's evaluations, each named `<training data>-<test data>`.

    As in Artetxe et al., `src` is the English data, `tgt` its translation and `bt` the round trip.
    """
    for role in (GAP_MONOLINGUAL, GAP):
        yield Evaluation(name, role, "src-src", ENGLISH, (task.train(),), task.test(name))
    for language in task.gap:
        for text, translation in {"tgt": "beam", "bt": "beam-back"}.items():
            train = task.train(language, translation)
            test = task.test(name, language, translation)
            yield Evaluation(name, GAP, f"src-{text}", language, (task.train(),), test)
            yield Evaluation(name, GAP, f"{text}-{text}", language, (train,), test)
