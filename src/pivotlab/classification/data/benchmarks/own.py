"""A user's own labelled files as a benchmark, read and checked as `pivotlab compare` reads them."""

from functools import partial
from pathlib import Path

from pivotlab.classification.data.benchmarks.registry import Benchmark
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.user.examples import Columns
from pivotlab.classification.data.user.inputs import Input
from pivotlab.classification.data.user.task import read_task
from pivotlab.core.digests import digest
from pivotlab.core.files import UTF8
from pivotlab.core.settings import Section
from pivotlab.userfiles.formats import sheet_of

FOLDER = Path("inputs", "tasks")  # dvc.yaml watches it, so a changed file reruns the task

Several = str | tuple[str, ...]
# By a digest of the settings and files, so that a task's warnings are given once.
_READ: dict[str, Benchmark] = {}


class TaskFiles(Section):
    """The files of a task, and how to read them. The keys are named like `compare`'s options."""

    train: Several
    test: Several
    dev: Several = ()
    where: Several = ()
    test_where: Several = ()
    dev_where: Several = ()
    text: Several = "text"
    label: str = "label"
    language_column: str = "language"
    choices: Several = ()
    train_language: str | None = None
    test_language: str | None = None  # of dev and test rows that name none
    drop_unknown_labels: bool = False
    encoding: str = UTF8

    def __post_init__(self) -> None:
        if not (self.train and self.test):
            raise ValueError("train and test must each name a file")
        for path in self.paths("train", "dev", "test"):
            if not path.is_relative_to(FOLDER) or ".." in path.parts:
                raise ValueError(f"{path} must be under {FOLDER}, where DVC sees it change")

    def paths(self, *roles: str) -> list[Path]:
        paths: list[Path] = []
        for role in roles:
            names = getattr(self, role)
            paths += [Path(names)] if isinstance(names, str) else map(Path, names)
        return paths


def own_benchmark(name: str, files: TaskFiles) -> Benchmark:
    key = digest(name, files, [sheet_of(path)[0] for path in files.paths("train", "dev", "test")])
    if key not in _READ:
        _READ[key] = _read(name, files)
    return _READ[key]


def _read(name: str, files: TaskFiles) -> Benchmark:
    task = read_task(
        Input("train", files.paths("train"), files.where, files.train_language),
        Input("test", files.paths("test"), files.test_where, files.test_language),
        Input("dev", files.paths("dev"), files.dev_where, files.test_language)
        if files.dev
        else None,
        Columns(files.text, files.label, files.language_column, files.choices),
        files.encoding,
        drop_unknown_labels=files.drop_unknown_labels,
    )

    def read(split: str, language: str) -> list[Example]:
        sets = {"train": task.train, "dev": task.dev, "test": task.tests}[split]
        return [row.example for row in sets.get(language, [])]

    return Benchmark(
        read,
        tuple(task.tests),
        {name: partial(read, "train", task.source)},
        choices=task.has_choices,
        source=task.source,
        labelled=tuple(task.planned([]).labelled),
        left_out=task.also_in_train,
    )
