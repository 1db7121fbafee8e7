"""`diagnose`: decompose the transfer gap into its sources, from a user's English files."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pivotlab.analysis.classification.comparison import AccuracySettings
from pivotlab.analysis.classification.tables import classification_tables
from pivotlab.classify.tasks.plan import Task
from pivotlab.classify.user_data.examples import Columns
from pivotlab.classify.user_data.study import Models, UserStudy
from pivotlab.classify.user_data.task import NAME, UserTask, by_language, read_file, read_train
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.languages import ENGLISH
from pivotlab.pipeline.facts import with_classification
from pivotlab.report.facts import RunFacts
from pivotlab.runtime.console import log
from pivotlab.userfiles.run_folder import run_folder
from pivotlab.userfiles.tables import language_list
from pivotlab.workflows.result import Result, finish


def diagnose(
    train: str | Path,
    test: str | Path,
    out: str | Path,
    *,
    languages: str | Sequence[str],
    columns: Columns = Columns(),
    models: Models = Models(),
    settings: Mapping[str, object] | None = None,
    encoding: str = UTF8,
    dry_run: bool = False,
) -> Result | None:
    """Decompose the cross-lingual transfer gap into its five sources, from English data alone.

    `train` and `test` are files of English examples, which are machine-translated into each of
    `languages` and back. `settings` maps dotted keys to values. The report is written to `out`.
    A dry run checks the files and models, prints the plan and returns None.
    """
    train, test, out = Path(train), Path(test), Path(out)
    if not (targets := language_list(languages)) or ENGLISH in targets:
        raise PivotlabError("--languages must list the targets, without English, such as de,fr")
    examples = read_train(train, columns, encoding)
    tests = by_language(test, read_file(test, columns, encoding), ENGLISH)
    if ENGLISH not in tests:
        raise PivotlabError(f"{test} has no English. For other languages, use `pivotlab compare`")
    if others := [code for code in tests if code != ENGLISH]:
        log.warning("%s: only its English rows are used, not %s", test, ", ".join(others))
    task = UserTask.checked(examples, {ENGLISH: tests[ENGLISH]}, test)
    planned = Task(NAME, [], [], True, bool(columns.choices), targets)

    with tempfile.TemporaryDirectory() as scratch:
        own = UserStudy(task, planned, models, settings or {}, Path(scratch))
        own.check(out, "diagnose", dry_run)
        if dry_run:
            return None
        with run_folder(out, "diagnose") as folder:
            predictions = own.run()
            tables = classification_tables([predictions], own.groups, AccuracySettings())
            tables |= own.study.tables | {"predictions": predictions}
            facts = RunFacts("diagnose", train=train.name, test=test.name)
            return finish(folder, out, tables, with_classification(facts, own.study, own.settings))
