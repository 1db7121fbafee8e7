"""A user's training, dev and test data, read and checked against each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.splits import TaskSplit
from pivotlab.classification.data.user.examples import Columns, Labelled
from pivotlab.classification.data.user.inputs import Input
from pivotlab.classification.data.user.labels import (
    label_key,
    usual_spellings,
    warn_of_joined_labels,
    warn_of_odd_labels,
)
from pivotlab.classification.data.user.languages import grouped, in_groups, selected
from pivotlab.classification.data.user.linking import link
from pivotlab.classification.data.user.repeats import (
    warn_of_conflicts,
    with_same_id,
    with_same_text,
)
from pivotlab.classification.plan import Task
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.varieties import without_region
from pivotlab.engines.model.conventions import match_key
from pivotlab.runtime.console import log

NAME = "own"  # the name of a command's task in every table
_FEWEST = 10  # the minimum number of test examples in a language
_LISTED = 20  # the most labels that a message lists

ByLanguage = dict[str, list[Labelled]]


@dataclass(frozen=True)
class UserTask:
    """A task's rows by language. An example and its translations share `example.id`."""

    source: str  # the language of most training examples
    train: ByLanguage
    tests: ByLanguage
    dev: ByLanguage = field(default_factory=dict)
    linked: str = ""  # how the test examples' translations were found
    # The dev and test rows that were left out because training has them, by split and language.
    also_in_train: Mapping[tuple[str, str], int] = field(default_factory=dict)

    @property
    def targets(self) -> list[str]:
        return [code for code in self.tests if code != self.source]

    @property
    def has_choices(self) -> bool:
        return bool(self.train[self.source][0].example.choices)

    def planned(self, strategies: Sequence[str], gap: Sequence[str] = ()) -> Task:
        return Task(
            training=NAME,
            languages=self.targets,
            methods=strategies,
            english=self.source in self.tests,
            choices=self.has_choices,
            gap=gap,
            source=self.source,
            labelled=[language for language in self.train if language != self.source],
        )

    def splits(self) -> dict[TaskSplit, list[Example]]:
        """Return the examples to train on, and those to predict, which include the dev examples."""
        planned, splits = self.planned([]), {}
        for language, rows in self.train.items():
            splits[planned.train(language)] = [row.example for row in rows]
        for language, rows in self.tests.items():
            dev = self.dev.get(language, [])
            splits[planned.test(NAME, language)] = [row.example for row in rows + dev]
        return splits

    def sizes(self) -> list[dict[str, object]]:
        """Count each split's examples, and those that were left out because training has them."""
        sizes = {}
        for split, by_language in {
            "train": self.train,
            "dev": self.dev,
            "test": self.tests,
        }.items():
            for language, rows in by_language.items():
                sizes[split, language] = len(rows)
        table = []
        for split, language in dict.fromkeys([*sizes, *self.also_in_train]):
            examples = sizes.get((split, language), 0)
            row = {"task": NAME, "split": split, "language": language, "examples": examples}
            if split != "train":
                row["also_in_train"] = row["left_out"] = self.also_in_train.get(
                    (split, language), 0
                )
            table.append(row)
        return table


def text_key(example: Example) -> tuple[str, ...]:
    return tuple(map(match_key, example.fields))


def read_task(
    train: Input,
    test: Input,
    dev: Input | None,
    columns: Columns,
    encoding: str,
    languages: Sequence[str] = (),
    drop_unknown_labels: bool = False,
) -> UserTask:
    """Read and check a task. `languages`, if any are given, are the only ones to test.

    No example stays in two splits: training keeps it, or else the test set does.
    """
    training = train.read(columns, encoding)
    test_rows = selected(test.read(columns, encoding), languages, test.title(columns))
    spellings = usual_spellings(row.example.label for row in training)
    training = _respelt(training, spellings)
    warn_of_conflicts(training)
    if not columns.choices:
        warn_of_joined_labels(row.example.label for row in training + test_rows)
        counts = Counter(row.example.label for row in training)
        if not 1 < len(counts) <= len(training) / 2:
            raise PivotlabError(
                f"{train.title(columns)} has {len(counts)} different labels in {len(training)} "
                f"rows. It needs two or more, with several rows each. Is {columns.label} the "
                "right --label?"
            )
        warn_of_odd_labels(counts)
    sizes = Counter(without_region(row.language) for row in training)
    source = without_region(train.language or max(sizes, key=lambda x: (sizes[x], x == ENGLISH)))
    if source not in sizes:
        raise PivotlabError(f"No training row is in {source}, only in {', '.join(sizes)}")

    also_in_train = Counter[tuple[str, str]]()

    def held_out(given: Input, rows: list[Labelled]) -> list[Labelled]:
        if not columns.choices:
            rows = _with_known_labels(rows, spellings, drop_unknown_labels)
        warn_of_conflicts(rows)
        seen = _also_in(training, "training", rows, given.role)
        also_in_train.update((given.role, row.language) for row in rows if row in seen)
        return [row for row in rows if row not in seen]

    test_rows = grouped(test_rows, source, [x.language for x in training])
    unseen = held_out(test, test_rows)
    tests = _by_language(unseen, source)
    _require_enough(test_rows, tests, source)
    for_dev: ByLanguage = {}
    if dev:
        dev_rows = in_groups(dev.read(columns, encoding), tests)
        dev_rows = held_out(dev, [row for row in dev_rows if row.language in tests])
        tested = _also_in(unseen, "the test data", dev_rows, dev.role)
        for_dev = _by_language((row for row in dev_rows if row not in tested), source)
        if not set(for_dev) - {source}:
            raise PivotlabError(
                "--dev needs examples in at least one of the target languages, other than those "
                "in the training and test data"
            )
    links = link(tests)
    return UserTask(
        source,
        _numbered(_by_language(in_groups(training, tests, source), source)),
        _with_ids(tests, links.ids),
        _with_ids(for_dev, link(for_dev).ids, "dev/"),
        links.description,
        also_in_train,
    )


def _by_language(rows: Iterable[Labelled], source: str) -> ByLanguage:
    found = defaultdict(list)
    for row in rows:
        found[row.language].append(row)
    return dict(sorted(found.items(), key=lambda item: (item[0] != source, item[0])))


def _changed(row: Labelled, **fields: str) -> Labelled:
    return replace(row, example=replace(row.example, **fields))  # type: ignore[arg-type]


def _respelt(rows: list[Labelled], spellings: Mapping[str, str]) -> list[Labelled]:
    return [_changed(row, label=spellings[label_key(row.example.label)]) for row in rows]


def _with_ids(sets: ByLanguage, ids: Mapping[str, list[str]], prefix: str = "") -> ByLanguage:
    return {
        code: [_changed(row, id=prefix + x) for row, x in zip(rows, ids[code], strict=True)]
        for code, rows in sets.items()
    }


def _numbered(train: ByLanguage) -> ByLanguage:
    """Number the training rows. A row with an earlier language's id and label gets its number."""
    numbers: dict[tuple[str, str], int] = {}
    ids, count = {}, 0
    for code, rows in train.items():
        keys = [(row.given_id, row.example.label) for row in rows]
        assigned = [numbers.get(key, count + place) for place, key in enumerate(keys)]
        numbers |= {key: number for key, number in zip(keys, assigned, strict=True) if key[0]}
        ids[code], count = list(map(str, assigned)), count + len(rows)
    return _with_ids(train, ids)


def _with_known_labels(
    rows: list[Labelled], spellings: Mapping[str, str], drop: bool
) -> list[Labelled]:
    known = [row for row in rows if label_key(row.example.label) in spellings]
    if unknown := [row for row in rows if label_key(row.example.label) not in spellings]:
        first, labels = unknown[0], _listed(row.example.label for row in unknown)
        fault = f"{len(unknown):,} of {len(rows):,} rows have a label that training never saw"
        if not (drop and known):
            raise PivotlabError(
                f"{first.path}, {first.place}, has the label {first.example.label!r}. In all, "
                f"{fault}: {labels}. Training has {_listed(spellings.values())}. To go on "
                "without those rows, give --drop-unknown-labels"
            )
        log.warning("%s, and are left out, which raises the accuracy: %s", fault, labels)
    return _respelt(known, spellings)


def _listed(labels: Iterable[str]) -> str:
    distinct = sorted(set(labels))
    more = f" and {len(distinct) - _LISTED} more" if len(distinct) > _LISTED else ""
    return ", ".join(map(repr, distinct[:_LISTED])) + more


def _also_in(others: list[Labelled], title: str, rows: list[Labelled], role: str) -> set[Labelled]:
    """Find and announce the rows that repeat or translate one of the `others`, called `title`."""
    same_text = with_same_text(rows, others)
    found = set(same_text)
    same_id = [row for row in with_same_id(rows, others) if row not in found]
    for repeated, reason in (
        (same_text, f"their text is also in {title}"),
        (
            same_id,
            f"they have the id and label of a row in {title}, as its translations do. If the ids "
            "are only row numbers, remove the column `id`",
        ),
    ):
        if repeated:
            log.warning(
                "%d of %d %s rows are left out, the first at %s, %s: %s",
                len(repeated),
                len(rows),
                role,
                repeated[0].path,
                repeated[0].place,
                reason,
            )
    return found | set(same_id)


def _require_enough(given: list[Labelled], tests: ByLanguage, source: str) -> None:
    """Check that enough of the `given` test rows are left in `tests`, in each target language."""
    by_language = _by_language(given, source)
    for language, rows in by_language.items():
        count = len(tests.get(language, []))
        if count < _FEWEST and (language != source or len(by_language) == 1):
            raise PivotlabError(
                f"{rows[0].path} has {count} examples in {language}, from {rows[0].place} on, and "
                f"a language needs {_FEWEST} that are not in the training data. Add more, or leave "
                "it out with --languages"
            )
