"""Comparing the strategies, and splitting the transfer gap, on a user's labelled files."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from pivotlab.analysis.classification import classification_tables
from pivotlab.analysis.comparison import AccuracySettings
from pivotlab.analysis.ranking import ALL, choice, ranking
from pivotlab.classify.deployment import VANILLA, Deployment, engines_of
from pivotlab.classify.plan import Task
from pivotlab.classify.predictions import read_predictions
from pivotlab.classify.strategies import METHODS, USUAL, members, with_members
from pivotlab.classify.user_examples import Columns
from pivotlab.classify.user_task import (
    CHOOSE,
    NAME,
    REPORT,
    UserTask,
    by_language,
    read_file,
    read_train,
)
from pivotlab.core import hardware
from pivotlab.core.checkpoints import find_checkpoint
from pivotlab.core.console import log, progress
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import evenly_spaced
from pivotlab.core.user_tables import any_language, comma_list, language_list
from pivotlab.scoring.detector_training import accuracy_table
from pivotlab.workflows.own_study import Models, Study
from pivotlab.workflows.quotations import disagreements
from pivotlab.workflows.result import Result, finish
from pivotlab.workflows.run_folder import require_free, run_folder

_TIMED = 64  # test examples of each language


def compare(
    train: str | Path,
    test: str | Path,
    out: str | Path,
    *,
    methods: str | Sequence[str] = USUAL,
    languages: str | Sequence[str] = (),
    keep: str | None = None,
    source: str | None = None,
    columns: Columns = Columns(),
    models: Models = Models(),
    settings: Mapping[str, object] | None = None,
    encoding: str = UTF8,
    dry_run: bool = False,
) -> Result | None:
    """Rank the strategies on labelled data, and keep each language's best in `out` for `predict`.

    `keep` names one for all languages. `source` is the language of test rows that name none.
    A dry run prints the plan.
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
        raise PivotlabError(f"{test} has only English. For that, there is `pivotlab diagnose`")
    task = UserTask.checked(examples, tests, test)
    parts = task.parts()
    if (halves := parts[parts.language != ENGLISH].groupby("language").part.nunique()).min() < 2:
        raise PivotlabError(
            f"{test} has too few different texts in {halves.idxmin()} to halve them"
        )
    spec = Task(NAME, targets, methods, ENGLISH in tests, bool(columns.choices), [])

    with tempfile.TemporaryDirectory() as scratch:
        study = Study(task, spec, models, settings or {}, Path(scratch))
        if not _goes_ahead(study, out, "compare", dry_run):
            return None
        with run_folder(out, "compare") as folder:
            tables, facts = study.run()
            predictions = read_predictions(study.data, NAME, probabilities=True)
            predictions = predictions.merge(parts.drop(columns="label"), on=["language", "id"])
            choose, report = (predictions[predictions.part == x] for x in (CHOOSE, REPORT))
            tables |= classification_tables([report], {}, AccuracySettings())
            tables["ranking"] = ranking(choose, report, _cost(study))
            tables["predictions"] = predictions
            tables["disagreements"] = disagreements(report, study.data)
            tables["detector"] = _identification(study)
            firsts = tables["ranking"].query("rank == 1")
            own = {x.language: keep or str(x.method) for x in firsts.itertuples()}
            kept = own.pop(ALL)
            tables["choice"] = choice(report, kept, own)
            _deployment(study, kept, own).save(
                folder / "model", languages=[ENGLISH, *targets], columns=asdict(columns)
            )
            facts |= {"kept": kept, "kept_by_language": own, "timed_on": hardware.describe()}
            return finish(folder, out, tables, **_origin("compare", train, test), **facts)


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
    """Split the transfer gap into these languages into its sources, from English data alone."""
    train, test, out = Path(train), Path(test), Path(out)
    if not (targets := language_list(languages)) or ENGLISH in targets:
        raise PivotlabError("--languages lists the targets, without English, such as de,fr")
    examples = read_train(train, columns, encoding)
    tests = by_language(test, read_file(test, columns, encoding), ENGLISH)
    if ENGLISH not in tests:
        raise PivotlabError(f"{test} has no English. For other languages, use `pivotlab compare`")
    if others := [code for code in tests if code != ENGLISH]:
        log.warning("%s: only its English rows are used, not %s", test, ", ".join(others))
    task = UserTask.checked(examples, {ENGLISH: tests[ENGLISH]}, test)
    spec = Task(NAME, [], [], True, bool(columns.choices), targets)

    with tempfile.TemporaryDirectory() as scratch:
        study = Study(task, spec, models, settings or {}, Path(scratch))
        if not _goes_ahead(study, out, "diagnose", dry_run):
            return None
        with run_folder(out, "diagnose") as folder:
            tables, facts = study.run()
            predictions = read_predictions(study.data, NAME, probabilities=True)
            tables |= classification_tables([predictions], study.groups, AccuracySettings())
            tables["predictions"] = predictions
            return finish(folder, out, tables, **_origin("diagnose", train, test), **facts)


def _methods(methods: str | Sequence[str], keep: str | None) -> list[str]:
    known = [name for name in METHODS if "official" not in name]
    wanted = [name.lower() for name in comma_list(methods)]
    if unknown := [name for name in wanted or [""] if name not in known]:
        raise PivotlabError(f"No such method: {unknown[0]!r}. Known: {', '.join(known)}")
    wanted = with_members(wanted)
    if keep and keep not in wanted:
        raise PivotlabError(f"--keep must name one of the methods: {', '.join(wanted)}")
    return [name for name in known if name in wanted]


def _goes_ahead(study: Study, out: Path, command: str, dry_run: bool) -> bool:
    require_free(out, command)
    (print if dry_run else log.info)(study.describe())
    study.check_models()
    return not dry_run


def _origin(command: str, train: Path, test: Path) -> dict[str, Any]:
    return {"command": command, "train": train.name, "test": test.name}


def _deployment(study: Study, method: str, by_language: dict[str, str]) -> Deployment:
    """That of the first seed."""
    how, seed = study.settings.translate_tasks, study.settings.finetune.seeds[0]
    methods = [method, *by_language.values()]
    classifiers = {
        x.method: next(study.data.glob(f"predictions/*/classifiers/{NAME}.{x.method}.{seed}"))
        for name in methods
        for x in members(name)
    }
    adapted = study.data / "adapted_tasks" / "engines"
    engines = {
        way: find_checkpoint(how.engine if way == VANILLA else str(adapted / f"{NAME}.{way}"))
        for way in engines_of(methods)
    }
    return Deployment(
        method, by_language, classifiers, engines, how.runtime, how.beam, how.sampling
    )


def _cost(study: Study) -> pd.DataFrame:
    methods, rows = study.plan.tasks[NAME].methods, []
    with progress("Timing the strategies", len(methods) * len(study.task.tests)) as bar:
        for method in methods:
            deployment = _deployment(study, method, {})
            for language, tests in study.task.tests.items():
                examples = evenly_spaced([row.example for row in tests], _TIMED)
                rows.append((method, language, deployment.seconds_per_1000(examples, language)))
                bar.update()
    return pd.DataFrame(rows, columns=["method", "language", "seconds_per_1000"])


def _identification(study: Study) -> pd.DataFrame:
    """How well `predict` will tell these languages where no column gives them."""
    texts = {
        language: [" ".join(row.example.fields) for row in evenly_spaced(rows, 1000)]
        for language, rows in study.task.tests.items()
    }
    return accuracy_table(study.identifier, texts)
