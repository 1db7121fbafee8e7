"""Reading, subsampling and checking the benchmarks' examples and official translations."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from pivotlab.classification.data.benchmarks.registry import Reader
from pivotlab.classification.data.benchmarks.settings import (
    TaskSettings,
    find_benchmark,
    training_sets,
)
from pivotlab.classification.data.examples import NO_ANSWER, Example
from pivotlab.classification.data.splits import GIVEN, OFFICIAL, ORIGINAL, TaskSplit
from pivotlab.classification.data.user.task import text_key
from pivotlab.classification.plan import Plan
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.runtime.console import log, progress

_PLACEHOLDERS = ("", "NS")  # PAWS-X writes NS where a sentence was not translated


class TaskData(NamedTuple):
    split: TaskSplit
    examples: list[Example]
    counts: Mapping[str, object]  # its row in the table `tasks`


def read_tasks(tasks: Mapping[str, TaskSettings], plan: Plan) -> Iterator[TaskData]:
    """Yield the benchmarks' splits that the plan needs, one by one."""
    with progress("Reading the tasks", len(tasks)) as bar:
        for name, settings in tasks.items():
            reader = _TaskReader(name, settings)
            for split in plan.splits(GIVEN):
                if (split.split, split.name) == ("train", plan.tasks[name].training):
                    examples, counts = reader.train(split)
                elif (split.split, split.name) == ("test", name):
                    examples, counts = reader.test(split)
                else:
                    continue
                row = {
                    "task": name,
                    "split": settings.evaluate_on if split.split == "test" else "train",
                    "language": split.language,
                    "way": split.translation,
                    "examples": len(examples),
                    **counts,
                }
                yield TaskData(split, examples, row)
            bar.update()


def is_flawed(example: Example) -> bool:
    """Say whether an answer or text is missing. Only test sets keep these, as in prior work."""
    return example.label == NO_ANSWER or any(x.strip() in _PLACEHOLDERS for x in example.texts)


_Read = tuple[list[Example], dict[str, int]]


class _TaskReader:
    def __init__(self, name: str, settings: TaskSettings) -> None:
        self._name, self._settings, self._benchmark = name, settings, find_benchmark(name, settings)
        self._read: Reader = self._benchmark.read
        readers = [self._benchmark.training[x] for x in training_sets(name, settings)]
        if settings.folder and self._benchmark.own_copy:
            self._read = partial(self._benchmark.own_copy, Path(settings.folder))
            readers = [partial(self._read, "train", ENGLISH)]
        self._training = dict(zip(training_sets(name, settings), map(cache, readers), strict=True))
        self._trained: list[Example] = []
        if readers:
            for language in (self._benchmark.source, *self._benchmark.labelled):
                self._trained += self.train(TaskSplit(name, "train", language))[0]
        self._keys = set(map(text_key, self._trained))

    def train(self, split: TaskSplit) -> _Read:
        if split.language != self._benchmark.source:
            read = (
                self._benchmark.official["train"] if split.translation == OFFICIAL else self._read
            )
            sets = {next(iter(self._training)): read("train", split.language)}
        else:
            sets = {name: reader() for name, reader in self._training.items()}
        chosen = [
            replace(example, id=f"{name}-{example.id}")
            for name, examples in sets.items()
            for example in evenly_spaced(examples, self._settings.train)
        ]
        usable = [example for example in chosen if not is_flawed(example)]
        if not usable:
            raise PivotlabError(f"{self._name} has no training example in {split.language}")
        if split.translation == OFFICIAL:
            check_labels(self._trained, usable, f"{self._name}'s training set in {split.language}")
        available = sum(map(len, sets.values()))
        return usable, {"available": available, "flawed": len(chosen) - len(usable)}

    def test(self, split: TaskSplit) -> _Read:
        part, title = self._settings.evaluate_on, f"{self._name} in {split.language}"
        if not (whole := self._read(part, split.language)):
            raise PivotlabError(f"{title} has no {part} set")
        if split.translation != ORIGINAL:
            read_translation = self._benchmark.translation("test", split.translation)
            assert read_translation
            originals, whole = whole, read_translation(part, split.language)
            if [(x.id, x.label) for x in whole] != [(x.id, x.label) for x in originals]:
                raise PivotlabError(f"{title}: the official translation has other examples")
        examples = evenly_spaced(whole, self._settings.test)
        if self._trained:
            check_labels(self._trained, examples, title)
        counts = {"available": len(whole), "flawed": sum(map(is_flawed, examples))}
        if self._benchmark.left_out is not None:
            seen = self._benchmark.left_out.get((part, split.language), 0)
            return examples, counts | {"also_in_train": seen, "left_out": seen}
        # A benchmark keeps its official test set, so that its scores compare with published ones.
        if seen := sum(text_key(example) in self._keys for example in examples):
            log.warning(
                "%s: %d of %d test examples are also in training", title, seen, len(examples)
            )
        return examples, counts | {"also_in_train": seen}


def check_labels(train: list[Example], test: list[Example], title: str) -> None:
    """Raise an error for a test label that is not a training label or one of the choices."""
    labels = {example.label for example in train}
    for row, example in enumerate(test, 1):
        places = {NO_ANSWER, *map(str, range(len(example.choices)))}
        if example.label not in (places if example.choices else labels):
            reason = "is none of its choices" if example.choices else "training never saw"
            raise PivotlabError(
                f"{title}, row {row} (id {example.id}), has the label {example.label!r}, "
                f"which {reason}"
            )
