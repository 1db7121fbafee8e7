"""A user's training and test files, checked against each other and written as a task."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from pivotlab.classify.benchmarks.building import text_key
from pivotlab.classify.tasks.examples import Example, write_examples
from pivotlab.classify.tasks.plan import Plan
from pivotlab.classify.tasks.splits import TaskSplit
from pivotlab.classify.user_data.examples import Columns, Labelled, naming_columns, read_labelled
from pivotlab.classify.user_data.labels import label_key
from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH
from pivotlab.runtime.console import log
from pivotlab.userfiles.tables import open_table

NAME = "own"  # the name of a user's task in every table
CHOOSE, REPORT = "choose", "report"
_FEWEST = 10  # the minimum number of test examples in a language

Tests = dict[str, list[Labelled]]  # by language


def read_file(path: Path, columns: Columns, encoding: str) -> list[Labelled]:
    with naming_columns():
        return read_labelled(open_table(path, [*columns.fields, columns.label], encoding), columns)


def read_train(path: Path, columns: Columns, encoding: str) -> list[Example]:
    rows = read_file(path, columns, encoding)
    if other := next((row for row in rows if row.language not in ("", ENGLISH)), None):
        raise PivotlabError(
            f"{path}, {other.place}, is in {other.language}. Training data must be English"
        )
    examples = [replace(row.example, id=str(place)) for place, row in enumerate(rows)]
    counts = Counter(example.label for example in examples)
    if not columns.choices and not 1 < len(counts) <= len(examples) / 2:
        raise PivotlabError(
            f"{path} has {len(counts)} different labels in {len(examples)} rows. It needs two or "
            f"more, with several rows each. Is {columns.label} the right --label?"
        )
    return examples


def by_language(path: Path, rows: list[Labelled], default: str | None) -> Tests:
    tests = defaultdict(list)
    for row in rows:
        if not (language := row.language or default):
            raise PivotlabError(
                f"{path}, {row.place}, has no language. Name its column with --language-column, "
                "or give the language of all such rows with --from"
            )
        tests[language].append(row)
    return dict(sorted(tests.items(), key=lambda item: (item[0] != ENGLISH, item[0])))


@dataclass(frozen=True)
class UserTask:
    train: list[Example]
    tests: Tests

    @classmethod
    def checked(cls, train: list[Example], tests: Tests, path: Path) -> "UserTask":
        """Validate the test sets, spell their labels as in training, and give the examples ids."""
        spellings = {label_key(example.label): example.label for example in train}

        def settled(row: Labelled, identity: str) -> Labelled:
            label = row.example.label
            if not row.example.choices and not (label := spellings.get(label_key(label), "")):
                raise PivotlabError(
                    f"{path}, {row.place}, has the label {row.example.label!r}, which training "
                    f"never saw. Known: {', '.join(map(repr, sorted(spellings.values())[:20]))}"
                )
            return replace(row, example=replace(row.example, id=identity, label=label))

        ids = _identities(tests)
        task = cls(train, {x: list(map(settled, rows, ids[x])) for x, rows in tests.items()})
        for language, rows in tests.items():
            if len(rows) < _FEWEST and (language != ENGLISH or len(tests) == 1):
                raise PivotlabError(
                    f"{path} has {len(rows)} examples in {language}, from {rows[0].place} on, and "
                    f"a language needs {_FEWEST}. Add more, or leave it out with --languages"
                )
        for row in task.sizes().query("also_in_train > 0").itertuples():
            log.warning(
                "%s: %d of %d examples in %s are also in training, which raises their accuracy",
                *(path, row.also_in_train, row.examples, row.language),
            )
        return task

    def sizes(self) -> pd.DataFrame:
        trained = set(map(text_key, self.train))
        rows = [{"split": "train", "language": ENGLISH, "examples": len(self.train)}]
        rows += [
            {"split": "test", "language": language, "examples": len(tests)}
            | {"also_in_train": sum(text_key(row.example) in trained for row in tests)}
            for language, tests in self.tests.items()
        ]
        return pd.DataFrame({"task": NAME} | row for row in rows).convert_dtypes()

    def write(self, data: Path, plan: Plan, groups: Mapping[str, Sequence[str]]) -> None:
        write_examples(TaskSplit(NAME, "train").file(data), self.train)
        for language, rows in self.tests.items():
            write_examples(
                TaskSplit(NAME, "test", language).file(data), (row.example for row in rows)
            )
        plan.write(data, groups)

    def parts(self) -> pd.DataFrame:
        """Halve the test examples of each language and label: to choose a strategy, and to report.

        An example's translations and duplicates are put in the same half as the example.
        """
        first: dict[str, tuple[str, Example]] = {}
        for language in sorted(self.tests, key=lambda code: code == ENGLISH):
            for row in self.tests[language]:
                first.setdefault(row.example.id, (language, row.example))
        order = sorted(first.values(), key=lambda x: (x[0], x[1].label, digest(text_key(x[1]))))
        counts = Counter[tuple[str, str]]()
        parts: dict[str, str] = {}
        twins: dict[object, str] = {}
        for language, example in order:
            behind = counts[language, CHOOSE] < counts[language, REPORT]
            part = twins.setdefault((language, text_key(example)), CHOOSE if behind else REPORT)
            parts[example.id] = part
            counts[language, part] += 1
        return pd.DataFrame(
            {"language": language, "id": row.example.id, "part": parts[row.example.id]}
            | {"place": row.place, "label": row.example.label}
            for language, rows in self.tests.items()
            for row in rows
        )


def _identities(tests: Tests) -> dict[str, list[str]]:
    """Return each language's example ids: the file's own if they are unique, or else positions.

    Translations share an id. Without ids, test sets count as parallel if their label orders match.
    """
    given = {language: [row.example.id for row in rows] for language, rows in tests.items()}
    if all(all(ids) and len(set(ids)) == len(ids) for ids in given.values()):
        return given
    firsts: dict[tuple[str, ...], str] = {}
    found = {}
    for language, rows in tests.items():
        name = firsts.setdefault(tuple(label_key(row.example.label) for row in rows), language)
        found[language] = [f"{name}-{place}" for place in range(1, len(rows) + 1)]
    return found
