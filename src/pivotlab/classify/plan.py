"""The whole grid, worked out before anything runs, so that its tables share their work."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from pivotlab.classify.layout import TASKS, Copy
from pivotlab.classify.strategies import ENSEMBLES, STRATEGIES
from pivotlab.core.languages import ENGLISH

GAP, GAP_MONOLINGUAL = "gap", "gap-monolingual"  # the roles of the matched encoders
COMPARED = "compared"  # the role of each further encoder for translate-test


@dataclass(frozen=True)
class Task:
    training: str  # the name of its training set
    languages: Sequence[str]  # the targets
    methods: Sequence[str]
    english: bool  # whether it has an English test set
    choices: bool
    gap: Sequence[str]  # the languages to split its transfer gap for


@dataclass(frozen=True)
class Cell:
    """One accuracy for each seed."""

    task: str
    role: str
    method: str
    language: str
    train: tuple[Copy, ...]
    test: Copy


@dataclass(frozen=True)
class Adapted:
    """An engine for one task: the `way` of the test sets that it translates."""

    task: str
    way: str
    learns_from: list[Copy]
    makes: list[Copy]


@dataclass(frozen=True)
class Plan:
    tasks: Mapping[str, Task]

    @classmethod
    def read(cls, data: Path) -> Self:
        return cls({name: Task(**x) for name, x in TASKS.read(data / "tasks")["tasks"].items()})

    def write(self, data: Path, groups: Mapping[str, Sequence[str]]) -> None:
        described = {name: asdict(task) for name, task in self.tasks.items()}
        TASKS.write(data / "tasks", tasks=described, groups=groups)

    def cells(self) -> Iterator[Cell]:
        for name, task in self.tasks.items():
            for method in task.methods:
                cells = _ensemble_cells if method in ENSEMBLES else _method_cells
                yield from cells(name, task, method)
            if task.gap:
                yield from _gap_cells(name, task)

    def adapted(self) -> list[Adapted]:
        tests = dict.fromkeys(x.test for x in self.cells() if x.test.folder == "adapted_tasks")
        engines: dict[tuple[str, str], Adapted] = {}
        for test in tests:
            key = test.name, test.way
            engine = engines.setdefault(key, Adapted(*key, [], []))
            training = self.tasks[test.name].training
            engine.learns_from.append(Copy(training, "train", test.language, "beam"))
            engine.makes.append(test)
        return list(engines.values())

    def copies(self, folder: str) -> list[Copy]:
        """All that a stage must write, each once, and after the one that it is made from."""
        wanted = [copy for cell in self.cells() for copy in (*cell.train, cell.test)]
        for engine in self.adapted():
            wanted += engine.learns_from
            if engine.way == "document":
                wanted += map(fallback, engine.makes)
        return [copy for copy in dict.fromkeys(_with_origins(wanted)) if copy.folder == folder]


def fallback(document: Copy) -> Copy:
    """Where an example comes from when its translation as a document loses a field."""
    return Copy(document.name, document.split, document.language, "vanilla")


def _with_origins(copies: Iterable[Copy]) -> Iterator[Copy]:
    for copy in copies:
        yield from _with_origins(filter(None, [copy.origin]))
        yield copy


def _method_cells(name: str, task: Task, method: str) -> Iterator[Cell]:
    strategy, train = STRATEGIES[method], [Copy(task.training, "train")]
    if way := strategy.train:
        if task.choices and way == "sampled-back":  # sampling garbles short candidates
            way = "beam-back"
        train += [Copy(task.training, "train", code, way) for code in task.languages]
    tests = [Copy(name, "test")] if task.english else []
    tests += [Copy(name, "test", code, strategy.test) for code in task.languages]
    for role in [strategy.encoder, COMPARED] if strategy.compared else [strategy.encoder]:
        yield from (Cell(name, role, method, x.language, tuple(train), x) for x in tests)


def _ensemble_cells(name: str, task: Task, method: str) -> Iterator[Cell]:
    """The predictions that its members' own cells lack."""
    for member in (x for x in ENSEMBLES[method] if x.name != x.method):
        for cell in _method_cells(name, task, member.method):
            if cell.role != COMPARED and cell.language != ENGLISH:
                yield replace(cell, method=member.name, test=replace(cell.test, way=member.test))


def _gap_cells(name: str, task: Task) -> Iterator[Cell]:
    """The method says what is trained and tested on, in the paper's terms: src, tgt and bt."""
    ways = {"tgt": "beam", "bt": "beam-back"}

    def text(of: str, split: str, language: str, kind: str) -> Copy:
        return Copy(of, split) if kind == "src" else Copy(of, split, language, ways[kind])

    def cell(role: str, language: str, train: str, test: str) -> Cell:
        trained = text(task.training, "train", language, train)
        tested = text(name, "test", language, test)
        return Cell(name, role, f"{train}-{test}", language, (trained,), tested)

    yield cell(GAP_MONOLINGUAL, ENGLISH, "src", "src")
    yield cell(GAP, ENGLISH, "src", "src")
    for language in task.gap:
        for kind in ways:
            yield cell(GAP, language, "src", kind)
            yield cell(GAP, language, kind, kind)
