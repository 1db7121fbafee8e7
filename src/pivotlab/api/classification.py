"""`compare`: rank the strategies on a user's labelled data, and keep the best."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pivotlab.api.result import Result, finish
from pivotlab.classification.data.user.examples import Columns
from pivotlab.classification.data.user.inputs import Data, Input
from pivotlab.classification.data.user.task import read_task
from pivotlab.classification.strategies import COMPARE_DEFAULT, STRATEGIES, with_members
from pivotlab.core.cells import column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import UTF8
from pivotlab.core.languages import ENGLISH
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.varieties import group_names
from pivotlab.engines.decoding import engine_list
from pivotlab.runtime.console import log
from pivotlab.user_study.models import Models
from pivotlab.userfiles.run_folder import RunFolder
from pivotlab.userfiles.selection import Where
from pivotlab.userfiles.tables import comma_list, language_list


def compare(
    train: Data,
    test: Data,
    out: str | Path,
    *,
    dev: Data = None,
    methods: str | Sequence[str] = COMPARE_DEFAULT,
    languages: str | Sequence[str] = (),
    rank_by: str = "accuracy",
    keep: str | None = None,
    quick: bool = False,
    source: str | None = None,
    train_language: str | None = None,
    where: Where = (),
    dev_where: Where = (),
    test_where: Where = (),
    drop_unknown_labels: bool = False,
    columns: Columns = Columns(),
    models: Models = Models(),
    settings: Mapping[str, object] | None = None,
    encoding: str = UTF8,
    dry_run: bool = False,
) -> Result | None:
    """Rank the strategies on labelled data, and save each language's choice in `out` for `predict`.

    `train`, `test` and `dev` are each a file, a DataFrame or a list of rows; a list of those; or a
    dictionary of them by language. `where`, `test_where` and `dev_where` select their rows, as in
    "split=train". Rows that name no language are in `train_language`, or for `test` and `dev` in
    `source`. `languages` restricts the test languages.

    Every strategy is run with a linear probe. Unless `quick` is set, the leaders by `rank_by`
    (accuracy or macro-f1) are then fine-tuned. `keep` names one strategy to save for all languages.
    With several engines in `models`, every strategy that translates is run with each of them.
    `settings` maps dotted keys to values. A dry run prints the plan and returns None.
    """
    out, keep, changes = Path(out), keep and keep.lower(), settings or {}
    methods, metric = _methods(methods), column_key(rank_by)
    if metric not in ("accuracy", "macro_f1") or (columns.choices and metric != "accuracy"):
        raise PivotlabError("--rank-by must be accuracy or, unless there are --choices, macro-f1")
    if dev is None and dev_where:
        raise PivotlabError("--dev-where selects rows of --dev, which is not given")
    run = RunFolder(out, "compare", train, test, dev, models, changes)
    inputs = (
        Input("train", train, where, train_language),
        Input("test", test, test_where, source),
        None if dev is None else Input("dev", dev, dev_where, source),
    )
    task = read_task(*inputs, columns, encoding, language_list(languages), drop_unknown_labels)
    if not task.targets:
        raise PivotlabError(
            f"The test data is all in {task.source}, like the training data. Add other languages, "
            "or use `pivotlab diagnose`"
        )

    # These take seconds to import, so a mistake in the input is reported first.
    from pivotlab.report.terminal import summary
    from pivotlab.user_study.comparison import Comparison, Wishes
    from pivotlab.user_study.results import conclude, run_facts
    from pivotlab.user_study.study import UserStudy

    wishes = Wishes.of(metric, keep, quick, changes)
    titles = {str(x.role): x.title(columns) for x in inputs if x}
    with scratch_folder() as scratch:
        is_default = methods == list(COMPARE_DEFAULT)
        own = UserStudy(task, task.planned(methods), models, changes, scratch, is_default)
        run.protect(own.engine_files)
        comparison = Comparison(own, wishes)
        (print if dry_run else log.info)(comparison.describe())
        own.check_engines(dry_run)
        for last in () if dry_run else comparison.rounds():
            deployment, tables = conclude(comparison)
            with run.writing() as folder:
                tested = [task.source, *task.targets]
                deployment.save(folder / "model", languages=tested, columns=vars(columns))
                result = finish(
                    folder, out, tables, run_facts(comparison, deployment, titles, last)
                )
            if last:
                return result
            log.info("%s\n", summary(result.tables, result.findings[:1]))
            log.info("%s now holds this result, ready for `predict`. Stopping keeps it.", out)
    return None


def _methods(methods: str | Sequence[str]) -> list[str]:
    known = [name for name, strategy in STRATEGIES.items() if not strategy.official_splits]
    wanted = [name.lower() for name in comma_list(methods)]
    if unknown := [name for name in wanted or [""] if name not in known]:
        raise PivotlabError(f"No such method: {unknown[0]!r}. Known: {', '.join(known)}")
    wanted = with_members(wanted)
    return [name for name in known if name in wanted]


def diagnose(
    train: Data,
    test: Data,
    out: str | Path,
    *,
    languages: str | Sequence[str],
    where: Where = (),
    test_where: Where = (),
    drop_unknown_labels: bool = False,
    columns: Columns = Columns(),
    models: Models = Models(),
    settings: Mapping[str, object] | None = None,
    encoding: str = UTF8,
    dry_run: bool = False,
) -> Result | None:
    """Decompose the cross-lingual transfer gap into its five sources, from English data alone.

    The English examples of `train` and `test` are machine-translated into each of `languages` and
    back. The report is written to `out`. The other arguments are those of `compare`.
    """
    targets = list(dict.fromkeys(group_names(language_list(languages)).values()))
    if not targets or ENGLISH in targets:
        raise PivotlabError("--languages must list the targets, without English, such as de,fr")
    if len(engine_list(models.engine)) > 1:
        raise PivotlabError("`diagnose` takes one engine. To rank several, use `pivotlab compare`")
    run = RunFolder(out, "diagnose", train, test, models, settings)
    inputs = (
        Input("train", train, where, english_only=True),
        Input("test", test, test_where, english_only=True),
    )
    task = read_task(*inputs, None, columns, encoding, [ENGLISH], drop_unknown_labels)
    if others := [code for code in task.train if code != ENGLISH]:
        raise PivotlabError(
            f"The training data has rows in {', '.join(others)}, and `diagnose` needs English "
            "alone. Select it with --where, or use `pivotlab compare`"
        )

    # These take seconds to import, so a mistake in the input is reported first.
    from pivotlab.classification.analysis.comparison import AccuracySettings
    from pivotlab.classification.analysis.tables import classification_tables
    from pivotlab.pipeline.facts import with_classification
    from pivotlab.report.facts import RunFacts
    from pivotlab.user_study.plan import describe
    from pivotlab.user_study.study import UserStudy

    with scratch_folder() as scratch:
        own = UserStudy(task, task.planned([], targets), models, settings or {}, scratch)
        run.protect(own.engine_files)
        learner = own.settings.finetune.learner
        (print if dry_run else log.info)(describe(own, {learner: ""}))
        own.check_engines(dry_run)
        if dry_run:
            return None
        with run.writing() as folder:
            own.translate()
            done = own.first.train(learner, own.planned)
            tables = classification_tables([done.predictions], own.first.groups, AccuracySettings())
            tables |= own.tables | {"predictions": done.predictions, "classifiers": done.fits}
            facts = RunFacts(
                "diagnose", train=inputs[0].title(columns), test=inputs[1].title(columns)
            )
            return finish(
                folder, run.path, tables, with_classification(facts, own.first.study, own.settings)
            )
