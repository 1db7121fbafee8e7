"""`compare`: rank the strategies on a user's labelled files, and keep the best."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from pivotlab.analysis.classification.comparison import AccuracySettings
from pivotlab.analysis.classification.ranking import ALL, choice, ranking
from pivotlab.analysis.classification.tables import classification_tables
from pivotlab.classify.serving.deployment import Deployment
from pivotlab.classify.strategies.registry import COMPARE_DEFAULT, STRATEGIES, with_members
from pivotlab.classify.tasks.disagreements import disagreements
from pivotlab.classify.tasks.plan import Task
from pivotlab.classify.user_data.examples import Columns
from pivotlab.classify.user_data.study import Models, UserStudy
from pivotlab.classify.user_data.task import (
    CHOOSE,
    NAME,
    REPORT,
    UserTask,
    by_language,
    read_file,
    read_train,
)
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.pipeline.facts import with_classification
from pivotlab.report.facts import RunFacts
from pivotlab.runtime import hardware
from pivotlab.runtime.console import progress
from pivotlab.scoring.detection.building import accuracy_table
from pivotlab.userfiles.run_folder import run_folder
from pivotlab.userfiles.tables import any_language, comma_list, language_list
from pivotlab.workflows.result import Result, finish

_TIMED = 64  # test examples of each language


def compare(
    train: str | Path,
    test: str | Path,
    out: str | Path,
    *,
    methods: str | Sequence[str] = COMPARE_DEFAULT,
    languages: str | Sequence[str] = (),
    keep: str | None = None,
    source: str | None = None,
    columns: Columns = Columns(),
    models: Models = Models(),
    settings: Mapping[str, object] | None = None,
    encoding: str = UTF8,
    dry_run: bool = False,
) -> Result | None:
    """Rank the strategies on labelled data, and save each language's best in `out` for `predict`.

    `train` is a file of English examples, and `test` one of examples in the target languages.
    Half of each test set ranks the strategies, and the other half gives the reported figures.
    `languages` restricts the test languages, and `source` is the language of rows that name none.
    `keep` names one strategy to save for all languages. `settings` maps dotted keys to values.
    A dry run checks the files and models, prints the plan and returns None.
    """
    train, test, out = Path(train), Path(test), Path(out)
    methods = _methods(methods, keep)
    examples = read_train(train, columns, encoding)
    tests = by_language(test, read_file(test, columns, encoding), source and any_language(source))
    if wanted := language_list(languages):
        if lacking := [code for code in wanted if code not in tests]:
            raise PivotlabError(
                f"{test} has no example in {lacking[0]}, only in {', '.join(tests)}"
            )
        tests = {code: rows for code, rows in tests.items() if code in wanted}
    if not (targets := [code for code in tests if code != ENGLISH]):
        raise PivotlabError(
            f"{test} has only English. Add other languages, or use `pivotlab diagnose`"
        )
    task = UserTask.checked(examples, tests, test)
    parts = task.parts()
    if (halves := parts[parts.language != ENGLISH].groupby("language").part.nunique()).min() < 2:
        raise PivotlabError(
            f"{test} has too few different texts in {halves.idxmin()} to halve them, for choosing "
            "a strategy and for scoring it. Add more"
        )
    planned = Task(NAME, targets, methods, ENGLISH in tests, bool(columns.choices), [])

    with tempfile.TemporaryDirectory() as scratch:
        own = UserStudy(task, planned, models, settings or {}, Path(scratch))
        own.check(out, "compare", dry_run)
        if dry_run:
            return None
        with run_folder(out, "compare") as folder:
            predictions = own.run().merge(parts.drop(columns="label"), on=["language", "id"])
            choose, report = (predictions[predictions.part == x] for x in (CHOOSE, REPORT))
            tables = own.study.tables | classification_tables([report], {}, AccuracySettings())
            tables["ranking"] = ranking(choose, report, _cost(own))
            tables["predictions"] = predictions
            tables["disagreements"] = disagreements(report, own.study.data)
            tables["detector"] = _identification(own)
            firsts = tables["ranking"].query("rank == 1")
            chosen = {x.language: keep or str(x.method) for x in firsts.itertuples()}
            kept = chosen.pop(ALL)
            tables["choice"] = choice(report, kept, chosen)
            Deployment.of_study(own.study, NAME, kept, chosen).save(
                folder / "model", languages=[ENGLISH, *targets], columns=asdict(columns)
            )
            facts = RunFacts("compare", train=train.name, test=test.name, kept=kept)
            facts = replace(facts, kept_by_language=chosen, timed_on=hardware.describe())
            return finish(folder, out, tables, with_classification(facts, own.study, own.settings))


def _methods(methods: str | Sequence[str], keep: str | None) -> list[str]:
    known = [name for name, strategy in STRATEGIES.items() if not strategy.official_splits]
    wanted = [name.lower() for name in comma_list(methods)]
    if unknown := [name for name in wanted or [""] if name not in known]:
        raise PivotlabError(f"No such method: {unknown[0]!r}. Known: {', '.join(known)}")
    wanted = with_members(wanted)
    if keep and keep not in wanted:
        raise PivotlabError(f"--keep must name one of the methods: {', '.join(wanted)}")
    return [name for name in known if name in wanted]


def _cost(own: UserStudy) -> pd.DataFrame:
    methods, rows = own.plan.tasks[NAME].methods, []
    with progress("Timing the strategies", len(methods) * len(own.task.tests)) as bar:
        for method in methods:
            deployment = Deployment.of_study(own.study, NAME, method, {})
            for language, tests in own.task.tests.items():
                examples = evenly_spaced([row.example for row in tests], _TIMED)
                rows.append((method, language, deployment.seconds_per_1000(examples, language)))
                bar.update()
    return pd.DataFrame(rows, columns=["method", "language", "seconds_per_1000"])


def _identification(own: UserStudy) -> pd.DataFrame:
    """Tabulate how well `predict` will identify each language when no column gives it."""
    texts = {
        language: [" ".join(row.example.fields) for row in evenly_spaced(rows, 1000)]
        for language, rows in own.task.tests.items()
    }
    return accuracy_table(own.detector.identifier, texts)
