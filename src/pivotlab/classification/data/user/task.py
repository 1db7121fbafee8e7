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
from pivotlab.core.cells import first_few
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.varieties import language_tag, without_region
from pivotlab.engines.model.conventions import match_key
from pivotlab.runtime.console import log

NAME = "own"  # the name of a command's task in every table
_FEWEST = 10  # the minimum number of test examples in a language
_PREDICTED = 500  # the most texts of a language that are predicted in place of a test set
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
    unlabelled: ByLanguage = field(default_factory=dict)
    untested: Sequence[str] = ()  # the target languages, if none of them has labelled examples

    @property
    def is_tested(self) -> bool:
        """Say whether there are labelled examples in any target language."""
        return any(language != self.source for language in self.tests)

    @property
    def targets(self) -> list[str]:
        return [code for code in self.tests if code != self.source] or list(self.untested)

    @property
    def has_choices(self) -> bool:
        return any(row.example.choices for row in self.train[self.source][:1])

    @property
    def labels(self) -> list[str]:
        """List the label of each training example."""
        return [row.example.label for rows in self.train.values() for row in rows]

    def planned(self, strategies: Sequence[str], gap: Sequence[str] = ()) -> Task:
        return Task(
            training=NAME,
            languages=self.targets,
            methods=strategies,
            english=self.source in self.tests or not self.is_tested,
            choices=self.has_choices,
            gap=gap,
            source=self.source,
            labelled=[language for language in self.train if language != self.source],
        )

    def unlabelled_splits(self) -> tuple[TaskSplit, ...]:
        return tuple(
            TaskSplit(NAME, "unlabelled", code, source=self.source) for code in self.unlabelled
        )

    def splits(self) -> dict[TaskSplit, list[Example]]:
        """Return the examples to train on, and those to predict, which include the dev examples.

        A task that is not tested predicts some of its other text instead, which shows how far the
        methods agree, and whether their int8 copies do.
        """
        predicted = {code: rows + self.dev.get(code, []) for code, rows in self.tests.items()}
        if not self.is_tested:
            predicted.setdefault(self.source, evenly_spaced(self.train[self.source], _PREDICTED))
            for language in self.untested:
                predicted[language] = evenly_spaced(self.unlabelled.get(language, []), _PREDICTED)
        planned = self.planned([])
        rows_by_split = {
            **{planned.train(language): rows for language, rows in self.train.items()},
            **{planned.test(NAME, language): rows for language, rows in predicted.items()},
            **{split: self.unlabelled[split.language] for split in self.unlabelled_splits()},
        }
        return {
            split: [replace(row.example, language=split.language) for row in rows]
            for split, rows in rows_by_split.items()
        }

    def sizes(self) -> list[dict[str, object]]:
        """Count each split's examples, and those that were left out because training has them."""
        splits = {"train": self.train, "dev": self.dev, "test": self.tests}
        sizes = {}
        for split, by_language in (splits | {"unlabelled": self.unlabelled}).items():
            for language, rows in by_language.items():
                sizes[split, language] = len(rows)
        table = []
        for split, language in dict.fromkeys([*sizes, *self.also_in_train]):
            examples = sizes.get((split, language), 0)
            row = {"task": NAME, "split": split, "language": language, "examples": examples}
            if split in ("dev", "test"):
                count = self.also_in_train.get((split, language), 0)
                row.update(also_in_train=count, left_out=count)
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
    classifier_labels: Sequence[str] = (),
) -> UserTask:
    """Read and check a task. `languages`, if any are given, are the only ones to test.

    No example stays in two splits: training keeps it, or else the test set does. If there is an
    existing classifier, it must have every label, and the training data may be absent.
    """
    training, test_rows = train.read(columns, encoding), test.read(columns, encoding)
    if test_rows:
        test_rows = selected(test_rows, languages, test.title(columns))
    spellings = usual_spellings([row.example.label for row in training] or classifier_labels)
    training = _respelt(training, spellings)
    warn_of_conflicts(training)
    if training and not columns.choices:
        _check_training_labels(training, test_rows, train.title(columns), columns.label)
    if classifier_labels:
        _require_classifiers_labels(training, classifier_labels)
    source = _source_language(training, train.language)
    teacher = "training" if training else "the classifier"

    also_in_train = Counter[tuple[str, str]]()

    def held_out(given: Input, rows: list[Labelled]) -> list[Labelled]:
        if not columns.choices:
            rows = _with_known_labels(rows, spellings, drop_unknown_labels, teacher)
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
        _numbered({source: []} | _by_language(in_groups(training, tests, source), source)),
        _with_ids(tests, links.ids),
        _with_ids(for_dev, link(for_dev).ids, "dev/"),
        links.description,
        also_in_train,
    )


def _check_training_labels(
    training: list[Labelled], test_rows: list[Labelled], title: str, column: str
) -> None:
    warn_of_joined_labels(row.example.label for row in training + test_rows)
    counts = Counter(row.example.label for row in training)
    if not 1 < len(counts) <= len(training) / 2:
        raise PivotlabError(
            f"{title} has {len(counts)} different labels in {len(training)} rows. It needs two or "
            f"more, with several rows each. Is {column} the right --label?"
        )
    warn_of_odd_labels(counts)


def _require_classifiers_labels(training: list[Labelled], labels: Sequence[str]) -> None:
    known = set(map(label_key, labels))
    if lacking := [row for row in training if label_key(row.example.label) not in known]:
        raise PivotlabError(
            f"The classifier lacks these labels of {lacking[0].path}: "
            f"{_listed(row.example.label for row in lacking)}. It has {_listed(labels)}. Labels "
            "are matched by name, so rename yours, or those under id2label in its config.json"
        )


def _source_language(training: list[Labelled], named: str | None) -> str:
    """Return the language that the user named, or else the commonest in training, or English."""
    sizes = Counter(without_region(row.language) for row in training)
    commonest = max(sizes, key=lambda code: (sizes[code], code == ENGLISH), default=ENGLISH)
    source = without_region(language_tag(named or commonest))
    if training and source not in sizes:
        raise PivotlabError(f"No training row is in {source}, only in {', '.join(sizes)}")
    return source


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
    rows: list[Labelled], spellings: Mapping[str, str], drop: bool, teacher: str
) -> list[Labelled]:
    known = [row for row in rows if label_key(row.example.label) in spellings]
    if unknown := [row for row in rows if label_key(row.example.label) not in spellings]:
        first, labels = unknown[0], _listed(row.example.label for row in unknown)
        fault = f"{len(unknown):,} of {len(rows):,} rows have a label that {teacher} never saw"
        if not (drop and known):
            raise PivotlabError(
                f"{first.path}, {first.place}, has the label {first.example.label!r}. In all, "
                f"{fault}: {labels}. {teacher.capitalize()} has {_listed(spellings.values())}. "
                "To go on without those rows, give --drop-unknown-labels"
            )
        log.warning("%s, and are left out, which raises the accuracy: %s", fault, labels)
    return _respelt(known, spellings)


def _listed(labels: Iterable[str]) -> str:
    return first_few([repr(label) for label in sorted(set(labels))], _LISTED)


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
